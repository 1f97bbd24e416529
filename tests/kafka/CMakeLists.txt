if(NOT WEIR_HAS_KAFKA)
  return()
endif()

weir_test_library(weir_kafka_world OBJECT kafka_world.cpp raw_client.cpp)
target_link_libraries(weir_kafka_world PUBLIC weir_kafka weir_log_fixture PkgConfig::WEIR_RDKAFKA)

weir_test(weir_kafka_contract_test $<TARGET_OBJECTS:weir_log_contract>
          LINK weir_kafka_world LABEL broker)

add_executable(weir_frozen_process frozen_process.cpp)
weir_compile_options(weir_frozen_process)
target_include_directories(weir_frozen_process PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(weir_frozen_process PRIVATE weir_kafka weir_core_internal)

weir_test(weir_kafka_broker_test admin_channel_test.cpp broker_test.cpp frozen_process_test.cpp
          LINK weir_kafka_world weir_simulator_internal LABEL broker)
add_dependencies(weir_kafka_broker_test weir_frozen_process)
target_compile_definitions(weir_kafka_broker_test PRIVATE
  WEIR_FROZEN_PROCESS="$<TARGET_FILE:weir_frozen_process>")

weir_test(weir_application_test application_test.cpp LINK weir_kafka_world weir::engine
          LABEL broker threads)

# This one runs scripts/kafka itself, for a broker that freezes, checks ACLs and forgets offsets.
weir_test(weir_kafka_own_cluster_test own_cluster_test.cpp LINK weir_kafka_world LABEL broker full)
target_compile_definitions(weir_kafka_own_cluster_test PRIVATE
  WEIR_KAFKA_SCRIPT="${PROJECT_SOURCE_DIR}/scripts/kafka"
  WEIR_OWN_CLUSTER_DIR="${CMAKE_CURRENT_BINARY_DIR}/own-cluster")

weir_test(weir_kafka_adapter_test fetch_size_test.cpp injected_errors_test.cpp settings_test.cpp
          unreachable_test.cpp
          LINK weir_kafka weir_core_internal PkgConfig::WEIR_RDKAFKA)
