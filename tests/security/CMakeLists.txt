# TLS, SASL and ACLs, on a broker of the test's own.
add_test(NAME weir_security_test COMMAND python3 -B -m unittest -v test_security
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set(environment
  WEIR_BIN=$<TARGET_FILE:weir>
  WEIR_SECURE_KAFKA_DIR=${CMAKE_CURRENT_BINARY_DIR}/own-cluster
  PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/production)
set_tests_properties(weir_security_test PROPERTIES
  ENVIRONMENT "${environment}" LABELS "broker;full")
