find_package(SQLite3 REQUIRED)

# The contract knows only the public clients. A test binary supplies its world.
weir_test_library(weir_clients_contract OBJECT clients_contract.cpp losses_contract.cpp)

weir_test(clients_test simulated_world.cpp driver_test.cpp loop_property_test.cpp examples_test.cpp
          simulated_losses_test.cpp
          LINK weir_clients_contract weir::fuzz weir_consumer_examples)
# Each repeat has another seed.
add_test(NAME clients_contract_test COMMAND clients_test --gtest_filter=Client* --gtest_repeat=50 --gtest_brief=1)
set_tests_properties(clients_contract_test PROPERTIES LABELS search)

if(WEIR_HAS_KAFKA)
  weir_test(clients_on_kafka_test kafka_world.cpp examples_on_kafka_test.cpp losses_on_kafka_test.cpp
            LINK weir_clients_contract weir_kafka_world weir::engine weir_consumer_examples LABEL broker)
  target_compile_definitions(clients_on_kafka_test PRIVATE
    WEIR_KAFKA_SCRIPT="${PROJECT_SOURCE_DIR}/scripts/kafka"
    WEIR_OWN_CLUSTER_DIR="${CMAKE_CURRENT_BINARY_DIR}/own-cluster")
  set_tests_properties(clients_on_kafka_test PROPERTIES ENVIRONMENT GTEST_FILTER=-OnAForgetfulBroker.*)
  add_test(NAME clients_own_cluster_test COMMAND clients_on_kafka_test --gtest_filter=OnAForgetfulBroker.*)
  set_tests_properties(clients_own_cluster_test PROPERTIES LABELS "broker;full")
endif()
