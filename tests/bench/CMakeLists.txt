# The programs behind scripts/bench. docs/performance.md has the method.
add_custom_target(weir_benchmarks)
if(TARGET aggregator_bench)
  add_dependencies(weir_benchmarks aggregator_bench)
endif()

function(weir_bench_program name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_executable(${name} EXCLUDE_FROM_ALL ${ARG_UNPARSED_ARGUMENTS})
  weir_compile_options(${name})
  target_link_libraries(${name} PRIVATE ${ARG_LINK} fmt::fmt Threads::Threads)
  add_dependencies(weir_benchmarks ${name})
endfunction()

function(weir_bench_library name)
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${ARGN})
  weir_compile_options(${name})
  target_link_libraries(${name} PRIVATE fmt::fmt)
endfunction()

include_directories(${PROJECT_SOURCE_DIR}/tests)

weir_bench_library(bench_datasets
  tool/auction_site.cpp tool/datasets.cpp tool/expected.cpp tool/nexmark_expected.cpp)
weir_bench_library(bench_job application/job.cpp)
weir_bench_library(bench_workloads application/workloads.cpp)
target_link_libraries(bench_workloads PUBLIC bench_job weir_core)

weir_bench_program(bench_simulator simulator/main.cpp LINK weir_scenarios_internal)

find_package(benchmark CONFIG QUIET)
if(benchmark_FOUND)
  weir_bench_program(bench_parts parts/engine.cpp
    LINK bench_datasets bench_workloads weir::testdriver benchmark::benchmark_main)
  if(WEIR_HAS_ROCKSDB)
    target_sources(bench_parts PRIVATE parts/storage.cpp)
    target_link_libraries(bench_parts PRIVATE weir_rocksdb weir_core_internal)
  endif()
endif()

if(WEIR_HAS_KAFKA)
  weir_bench_library(bench_raw_client raw_client.cpp)
  target_link_libraries(bench_raw_client PUBLIC PkgConfig::WEIR_RDKAFKA)
  # For a header of librdkafka's handles: what checks the results does not link Weir.
  target_include_directories(bench_raw_client PUBLIC ${PROJECT_SOURCE_DIR}/engine/src)

  weir_bench_program(bench_application application/main.cpp application/nexmark.cpp
    LINK bench_workloads weir::engine)
  # For the NEXMark examples' types.
  target_include_directories(bench_application
    PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/simulator/include)
  weir_bench_program(bench_watcher application/watcher.cpp LINK bench_job bench_raw_client)
  weir_bench_program(bench_copy_loop application/copy_loop.cpp
    LINK bench_job bench_raw_client weir_kafka weir_core_internal)
  weir_bench_program(bench_tool tool/main.cpp tool/topics.cpp tool/traffic.cpp
    LINK bench_datasets bench_raw_client)

  weir_bench_library(bench_counted_run
    counts/counted_run.cpp counts/lone_instance.cpp counts/meter.cpp)
  target_link_libraries(bench_counted_run
    PRIVATE bench_datasets bench_workloads weir_rocksdb weir_core_internal)
  weir_bench_program(bench_counts counts/main.cpp LINK bench_counted_run)
  # Like all of this folder, it is not in the sanitizers' builds, which have their own operator new.
  weir_test(allocations_test counts/allocations_test.cpp LINK bench_counted_run)
endif()

# compiling.py times the commands of the first two files. As tests, they are sure to stay valid.
weir_test(bench_test compile/baseline.cpp compile/user_test.cpp tool/digest_test.cpp
          LINK weir::fuzz)
set_source_files_properties(compile/baseline.cpp compile/user_test.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_test(NAME bench_harness_test COMMAND python3 -B -m unittest -v test_harness
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
