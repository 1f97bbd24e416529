# Needs neither RapidCheck nor GoogleTest, so that a production binary with weir::main does not.
weir_library(weir_search process choices shrink guide search USES weir_scenarios)
target_link_libraries(weir_search PRIVATE absl::flat_hash_map absl::strings)
target_link_libraries(weir_search_internal INTERFACE absl::flat_hash_map)
target_compile_options(weir_search PRIVATE ${grows_hash_tables})

add_subdirectory(targets)
include(Probes.cmake)

if(NOT TARGET rapidcheck OR NOT TARGET GTest::gtest)
  message(NOTICE "weir::fuzz (property tests) is left out: it needs RapidCheck and GoogleTest.")
  return()
endif()
weir_library(weir_fuzz generators gtest USES weir_search)
target_link_libraries(weir_fuzz PUBLIC rapidcheck GTest::gtest)
# Nothing refers to it but weakly, and that takes nothing out of an archive.
target_link_options(weir_fuzz INTERFACE LINKER:--undefined=weir_framework_assertions)
# For src/generators/rapidcheck_numbers.cpp, which must not share a unit with the calls that it wraps.
target_link_options(weir_fuzz INTERFACE LINKER:--wrap=_ZN2rc6Random4nextEv)
target_link_libraries(weir_fuzz PRIVATE absl::flat_hash_map ${CMAKE_DL_LIBS})
set_source_files_properties(src/generators/rapidcheck_numbers.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_OPTIONS ${grows_hash_tables})
add_library(weir::fuzz ALIAS weir_fuzz)
