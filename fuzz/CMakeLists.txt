# Needs neither RapidCheck nor GoogleTest, so that a production binary with weir::main does not.
weir_library(weir_search process shrink search USES weir_scenarios)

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
add_library(weir::fuzz ALIAS weir_fuzz)
