# Weir in the place of a Java application, and under Kafka's own tools. docs/takeover.md has the steps.
foreach(module group_tool takeover)
  add_test(NAME weir_${module}_test COMMAND python3 -B -m unittest -v test_${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(weir_${module}_test PROPERTIES LABELS "broker;full"
    ENVIRONMENT "WEIR_BIN=$<TARGET_FILE:weir>;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/production")
endforeach()
