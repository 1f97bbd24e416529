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

# The binutils that go with the compiler.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -dumpmachine OUTPUT_VARIABLE machine
                OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH compiler_folder)
find_program(WEIR_ADDR2LINE NAMES ${machine}-addr2line addr2line HINTS ${compiler_folder})
string(REGEX REPLACE "addr2line$" "" binutils_prefix "${WEIR_ADDR2LINE}")
target_compile_definitions(weir_probes PRIVATE WEIR_BINUTILS_PREFIX="${binutils_prefix}")
