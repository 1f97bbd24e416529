set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
  set(CMAKE_CXX_FLAGS_SANITIZE
      "-Og -g1 -D_GLIBCXX_ASSERTIONS -fsanitize=address,undefined -fno-sanitize-recover=all")
  set(CMAKE_CXX_FLAGS_THREADS "-Og -g1 -fsanitize=thread")
endif()

# With these checks of UBSan, g++ cannot compile code that grows one of Abseil's hash tables (GCC bug 71962).
set(grows_hash_tables -fno-sanitize=null,nonnull-attribute,returns-nonnull-attribute)

# A target's sources in one folder, with its subfolders under src/, share most of their headers, so
# they compile as one unit.
function(weir_group_by_folder target)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE path)
    cmake_path(GET path PARENT_PATH folder)
    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
    string(REGEX REPLACE "(/src/[^/]+)/.*" "\\1" folder "${folder}")
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  # Relocatable, so that checkouts can share a compiler cache.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${WEIR_UNITY} UNITY_BUILD_MODE GROUP
                                             UNITY_BUILD_RELOCATABLE ON)
endfunction()

# No unit of a library may be optimized less than the rest, however cold its own code. The linker
# takes each inline function, std::string's too, from the first unit that has it.
function(weir_compile_options target)
  # Deferred, because the target may get more sources.
  cmake_language(EVAL CODE "cmake_language(DEFER CALL weir_group_by_folder ${target})")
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

# Lets `target` include the private headers of a Weir library, which are not installed.
function(weir_use_internals target library)
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:${library}_internal> ${library} fmt::fmt)
endfunction()

# weir_add_folders(TARGET FOLDER...): adds the sources of these folders under src/, without subfolders.
function(weir_add_folders target)
  foreach(folder IN LISTS ARGN)
    file(GLOB sources CONFIGURE_DEPENDS src/${folder}/*.cpp)
    target_sources(${target} PRIVATE ${sources})
  endforeach()
endfunction()

# weir_part(NAME FOLDER... USES lib): more of a library, for folders that need what not every build has.
function(weir_part name)
  cmake_parse_arguments(ARG "" USES "" ${ARGN})
  add_library(${name} STATIC)
  weir_add_folders(${name} ${ARG_UNPARSED_ARGUMENTS})
  weir_compile_options(${name})
  weir_use_internals(${name} ${ARG_USES})
endfunction()

# weir_library(NAME FOLDER... [USES lib...]): a library with public headers in include/ and private
# ones in src/. USES names the Weir libraries whose private headers it may include. Weir's own code
# links NAME_internal to see those headers; users never do.
function(weir_library name)
  cmake_parse_arguments(ARG "" "" "USES" ${ARGN})
  add_library(${name} STATIC)
  weir_add_folders(${name} ${ARG_UNPARSED_ARGUMENTS})
  weir_compile_options(${name})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                     PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/src)
  target_link_libraries(${name} PRIVATE fmt::fmt)
  add_library(${name}_internal INTERFACE)
  target_include_directories(${name}_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/src)
  target_link_libraries(${name}_internal INTERFACE ${name} fmt::fmt)
  foreach(used IN LISTS ARG_USES)
    target_link_libraries(${name} PUBLIC ${used} PRIVATE $<BUILD_INTERFACE:${used}_internal>)
    target_link_libraries(${name}_internal INTERFACE ${used}_internal)
  endforeach()
endfunction()
