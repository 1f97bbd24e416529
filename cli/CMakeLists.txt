# A main() with all the commands, for whichever topologies the program registers.
add_library(weir_main STATIC
  src/describe.cpp
  src/dump.cpp
  src/explore.cpp
  src/main.cpp
  src/record.cpp
  src/replay.cpp
  src/replay_on_brokers.cpp
  src/replay_result.cpp
  src/reset.cpp
  src/run.cpp
  src/subject.cpp)
set(description_tools
  src/check_upgrade.cpp
  src/description.cpp
  src/upgrade/footprint.cpp
  src/upgrade/store_changes.cpp
  src/upgrade/topic_changes.cpp)
target_sources(weir_main PRIVATE ${description_tools})
weir_compile_options(weir_main)
target_include_directories(weir_main PRIVATE src)
target_link_libraries(weir_main PUBLIC weir_search weir_engine PRIVATE weir_search_internal CLI11::CLI11)
# Parsing arguments takes no time to run, and long to optimize.
set_source_files_properties(src/main.cpp src/describe.cpp ${description_tools}
                            PROPERTIES COMPILE_OPTIONS -O0)
include(src/report/Report.cmake)
if(WEIR_HAS_KAFKA)
  target_compile_definitions(weir_main PRIVATE WEIR_HAS_KAFKA)
  set(broker_tools
    src/brokers/broker_run.cpp
    src/brokers/channel.cpp
    src/brokers/conductor.cpp
    src/brokers/fleet.cpp
    src/brokers/input_writer.cpp
    src/brokers/instance_main.cpp
    src/brokers/instance_process.cpp
    src/brokers/interleaving.cpp
    src/brokers/pacer.cpp
    src/brokers/refusals.cpp
    src/brokers/renamed_log.cpp
    src/brokers/scratch_space.cpp
    src/brokers/topic_tail.cpp
    src/brokers/tripwire.cpp
    src/brokers/watched_log.cpp
    src/connection.cpp
    src/deployment.cpp
    src/record/extent.cpp
    src/record/recorded_state.cpp
    src/reset/application_reset.cpp
    src/reset/local_state.cpp
    src/reset/survey.cpp)
  target_sources(weir_main PRIVATE ${broker_tools} src/log_reader.cpp src/record/line_sink.cpp
                                   src/record/masker.cpp src/record/recording.cpp)
  target_link_libraries(weir_main PRIVATE ZLIB::ZLIB)
  # These spend their time waiting for brokers.
  set_source_files_properties(${broker_tools} PROPERTIES COMPILE_OPTIONS -O0)
endif()
if(WEIR_HAS_ROCKSDB)
  target_compile_definitions(weir_main PRIVATE WEIR_HAS_ROCKSDB)
  target_link_libraries(weir_main PRIVATE weir_simulator_rocksdb)
endif()
add_library(weir::main ALIAS weir_main)
