# Needs neither RapidCheck nor GoogleTest, so that a production binary with weir::main does not.
weir_library(weir_search
  src/process/child.cpp
  src/process/interruption.cpp
  src/search/coverage.cpp
  src/search/explorer.cpp
  src/search/fault_schedule.cpp
  src/search/jobs.cpp
  src/search/moves.cpp
  src/search/progress.cpp
  src/search/reductions.cpp
  src/search/rehearsal.cpp
  src/search/report.cpp
  src/search/shrinker.cpp
  src/search/survivable.cpp
  src/search/trial.cpp
  src/search/variation.cpp
  USES weir_scenarios)

add_subdirectory(targets)

if(NOT TARGET rapidcheck OR NOT TARGET GTest::gtest)
  message(NOTICE "weir::fuzz (property tests) is left out: it needs RapidCheck and GoogleTest.")
  return()
endif()
weir_library(weir_fuzz
  src/loops/loop_property.cpp
  src/loops/loop_run.cpp
  src/loops/loop_scenario.cpp
  src/loops/loop_schedule.cpp
  src/loops/loop_shrinker.cpp
  src/property/assertions.cpp
  src/property/effort.cpp
  src/property/event_times.cpp
  src/property/events.cpp
  src/property/property.cpp
  src/property/running_test.cpp
  src/property/saved_failures.cpp
  USES weir_search)
target_link_libraries(weir_fuzz PUBLIC rapidcheck GTest::gtest)
add_library(weir::fuzz ALIAS weir_fuzz)
