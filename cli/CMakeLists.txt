# A main() with all the commands, for whichever topologies the program registers.
add_library(weir_main STATIC
  src/dump.cpp
  src/errors.cpp
  src/explore.cpp
  src/record.cpp
  src/replay.cpp
  src/replay_on_brokers.cpp
  src/replay_result.cpp
  src/reset.cpp
  src/run.cpp
  src/subject.cpp)
add_library(weir::main ALIAS weir_main)

# Code that reads arguments or waits for brokers: it takes no time to run, and long to optimize.
add_library(weir_main_unoptimized OBJECT
  src/arguments.cpp
  src/check_upgrade.cpp
  src/describe.cpp
  src/description.cpp
  src/main.cpp
  src/terminal.cpp
  src/read_footprint.cpp)
target_compile_options(weir_main_unoptimized PRIVATE -O0)
target_sources(weir_main PRIVATE $<TARGET_OBJECTS:weir_main_unoptimized>)

include(src/report/Report.cmake)
if(WEIR_HAS_KAFKA)
  target_sources(weir_main PRIVATE
    src/log_reader.cpp
    src/record/line_sink.cpp
    src/record/masker.cpp
    src/record/number_pseudonyms.cpp
    src/record/recording.cpp)
  target_sources(weir_main_unoptimized PRIVATE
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
  target_link_libraries(weir_main PRIVATE ZLIB::ZLIB)
endif()
if(WEIR_HAS_ROCKSDB)
  target_link_libraries(weir_main PRIVATE weir_simulator_rocksdb)
endif()

foreach(target weir_main weir_main_unoptimized)
  weir_compile_options(${target})
  target_include_directories(${target} PRIVATE src)
  target_compile_definitions(${target} PRIVATE $<$<BOOL:${WEIR_HAS_KAFKA}>:WEIR_HAS_KAFKA>
                                               $<$<BOOL:${WEIR_HAS_ROCKSDB}>:WEIR_HAS_ROCKSDB>)
  target_link_libraries(${target} PUBLIC weir_search weir_engine)
  weir_use_internals(${target} weir_search)
endforeach()
target_link_libraries(weir_main_unoptimized PRIVATE CLI11::CLI11)
target_compile_definitions(weir_main_unoptimized PRIVATE WEIR_VERSION="${PROJECT_VERSION}")
