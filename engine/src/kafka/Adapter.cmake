# weir_kafka: the log port on librdkafka.
if(WEIR_HAS_KAFKA)
  add_library(weir_kafka STATIC
    ${CMAKE_CURRENT_LIST_DIR}/admin.cpp
    ${CMAKE_CURRENT_LIST_DIR}/admin_channel.cpp
    ${CMAKE_CURRENT_LIST_DIR}/client.cpp
    ${CMAKE_CURRENT_LIST_DIR}/config.cpp
    ${CMAKE_CURRENT_LIST_DIR}/consumer.cpp
    ${CMAKE_CURRENT_LIST_DIR}/deliveries.cpp
    ${CMAKE_CURRENT_LIST_DIR}/error_classes.cpp
    ${CMAKE_CURRENT_LIST_DIR}/fetched.cpp
    ${CMAKE_CURRENT_LIST_DIR}/group_member.cpp
    ${CMAKE_CURRENT_LIST_DIR}/kafka_log.cpp
    ${CMAKE_CURRENT_LIST_DIR}/log_sink.cpp
    ${CMAKE_CURRENT_LIST_DIR}/maintenance.cpp
    ${CMAKE_CURRENT_LIST_DIR}/offset_lists.cpp
    ${CMAKE_CURRENT_LIST_DIR}/producer.cpp
    ${CMAKE_CURRENT_LIST_DIR}/record_codec.cpp
    ${CMAKE_CURRENT_LIST_DIR}/subscriber.cpp
    ${CMAKE_CURRENT_LIST_DIR}/topic_probe.cpp
    ${CMAKE_CURRENT_LIST_DIR}/waker.cpp)
  weir_compile_options(weir_kafka)
  weir_use_internals(weir_kafka weir_core)
  target_link_libraries(weir_kafka PRIVATE PkgConfig::WEIR_RDKAFKA Threads::Threads)
endif()
