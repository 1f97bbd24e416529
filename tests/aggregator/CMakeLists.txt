# Optimized, since the benchmark has it too.
add_library(weir_open_groups STATIC open_groups.cpp)
weir_compile_options(weir_open_groups)
target_include_directories(weir_open_groups PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(weir_open_groups PUBLIC weir_core_internal)

weir_test(aggregator_test aggregator_test.cpp backlog_test.cpp cost_test.cpp fulfilment_test.cpp
          LINK weir_open_groups weir_fuzz_internal weir_examples)
if(CMAKE_BUILD_TYPE STREQUAL "Sanitize")
  # Shrinking these takes many minutes there. The release build does it.
  set_tests_properties(aggregator_test PROPERTIES ENVIRONMENT GTEST_FILTER=-OrderFulfilmentMistake.*)
endif()

if(WEIR_HAS_ROCKSDB)
  add_executable(aggregator_bench EXCLUDE_FROM_ALL timeout_bench.cpp)
  weir_compile_options(aggregator_bench)
  target_link_libraries(aggregator_bench PRIVATE weir_open_groups weir_rocksdb)
endif()
