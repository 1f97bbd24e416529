set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
  set(CMAKE_CXX_FLAGS_SANITIZE
      "-Og -g1 -D_GLIBCXX_ASSERTIONS -fsanitize=address,undefined -fno-sanitize-recover=all")
endif()

function(weir_compile_options target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  # Option structs are filled with designated initializers, which leave fields out on purpose.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow
                                           -Wno-missing-field-initializers)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 raises these falsely inside std::string and std::optional (GCC bugs 105329, 80635).
    target_compile_options(${target} PRIVATE -Wno-restrict -Wno-maybe-uninitialized)
  endif()
  if(WEIR_WERROR)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
endfunction()

# weir_library(NAME SOURCES... [USES lib...]): a library with public headers in include/ and private
# ones in src/. USES names the Weir libraries whose private headers it may include. Weir's own code
# links NAME_internal to see those headers; users never do.
function(weir_library name)
  cmake_parse_arguments(ARG "" "" "USES" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  weir_compile_options(${name})
  target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/include
                                     PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/src)
  target_link_libraries(${name} PRIVATE fmt::fmt)
  add_library(${name}_internal INTERFACE)
  target_include_directories(${name}_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/src)
  target_link_libraries(${name}_internal INTERFACE ${name} fmt::fmt)
  foreach(used IN LISTS ARG_USES)
    target_link_libraries(${name} PUBLIC ${used} PRIVATE ${used}_internal)
    target_link_libraries(${name}_internal INTERFACE ${used}_internal)
  endforeach()
endfunction()
