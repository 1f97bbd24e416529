# What weir_instrument() links. It needs no other part of Weir, since an instrumented library may
# also go into a program that has no search.
add_library(weir_probes STATIC)
add_library(weir::probes ALIAS weir_probes)
weir_add_folders(weir_probes probes)
weir_compile_options(weir_probes)
target_include_directories(weir_probes PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                       PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/src)
# The hooks run at every branch, and read their own frames.
target_compile_options(weir_probes PRIVATE -O2 -fno-optimize-sibling-calls -fno-lto)
target_link_options(weir_probes INTERFACE
  LINKER:--undefined=weir_probes,--wrap=memcmp,--wrap=strcmp,--wrap=strncmp,--wrap=strcasecmp)

execute_process(COMMAND ${CMAKE_CXX_COMPILER} -dumpmachine OUTPUT_VARIABLE machine
                OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH compiler_folder)
foreach(tool addr2line readelf)
  string(TOUPPER WEIR_${tool} variable)
  find_program(${variable} NAMES ${machine}-${tool} ${tool} HINTS ${compiler_folder})
  target_compile_definitions(weir_probes PRIVATE ${variable}="${${variable}}")
endforeach()
