# Weir against the real Kafka Streams. docs/conformance.md explains the parts.
add_executable(conformance_runner runner/engine.cpp runner/held_log.cpp runner/main.cpp)
weir_compile_options(conformance_runner)
target_include_directories(conformance_runner PRIVATE ..)
target_link_libraries(conformance_runner PRIVATE weir_scenarios_internal)

add_test(NAME conformance_test COMMAND ${PROJECT_SOURCE_DIR}/scripts/conformance 500)
add_test(NAME conformance_harness_test COMMAND ${PROJECT_SOURCE_DIR}/scripts/conformance --self-test)
file(GLOB cycles CONFIGURE_DEPENDS cycles/*.json)
add_test(NAME conformance_cycles_test COMMAND ${PROJECT_SOURCE_DIR}/scripts/conformance ${cycles})
set_tests_properties(conformance_test conformance_harness_test conformance_cycles_test PROPERTIES
  ENVIRONMENT "WEIR_CONFORMANCE_RUNNER=$<TARGET_FILE:conformance_runner>")
