# The suites know only the ports. A test binary links one of them and supplies its world.
weir_test_library(weir_log_fixture STATIC log_fixture.cpp)

weir_test_library(weir_log_contract OBJECT
  admin_contract.cpp
  fencing_contract.cpp
  group_contract.cpp
  operations_contract.cpp
  record_contract.cpp
  transaction_contract.cpp)
target_link_libraries(weir_log_contract PUBLIC weir_log_fixture)

weir_test_library(weir_storage_contract OBJECT storage_contract.cpp)

if(WEIR_HAS_ROCKSDB)
  weir_test(weir_rocksdb_test rocks_world.cpp rocks_storage_test.cpp
            LINK weir_storage_contract weir_rocksdb)
endif()

weir_test(weir_simulator_contract_test simulated_world.cpp
          LINK weir_log_contract weir_storage_contract weir_simulator_internal)
set_property(TEST weir_simulator_contract_test PROPERTY ENVIRONMENT GTEST_REPEAT=10 GTEST_BRIEF=1)
