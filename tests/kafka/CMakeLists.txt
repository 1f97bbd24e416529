if(NOT WEIR_HAS_KAFKA)
  return()
endif()

weir_test_library(weir_kafka_world OBJECT kafka_world.cpp raw_client.cpp)
target_link_libraries(weir_kafka_world PUBLIC weir_kafka weir_log_fixture PkgConfig::RDKAFKA)

weir_test(weir_kafka_contract_test $<TARGET_OBJECTS:weir_log_contract>
          LINK weir_kafka_world LABEL broker)
