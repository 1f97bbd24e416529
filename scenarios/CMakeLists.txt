weir_library(weir_scenarios
  src/inline/aggregates.cpp
  src/inline/expression.cpp
  src/inline/pair_ops.cpp
  src/inline/serdes.cpp
  src/inline/stateful_ops.cpp
  src/inline/stateless_ops.cpp
  src/inline/topology.cpp
  src/replay/pacing.cpp
  src/replay/scenario_run.cpp
  src/scenario/encoding.cpp
  src/scenario/expectation.cpp
  src/scenario/field.cpp
  src/scenario/inherited_state.cpp
  src/scenario/input_file.cpp
  src/scenario/json_text.cpp
  src/scenario/json_value.cpp
  src/scenario/kcat_lines.cpp
  src/scenario/limits.cpp
  src/scenario/masking.cpp
  src/scenario/matching.cpp
  src/scenario/read.cpp
  src/scenario/read_checks.cpp
  src/scenario/read_faults.cpp
  src/scenario/read_records.cpp
  src/scenario/read_steps.cpp
  src/scenario/record_json.cpp
  src/scenario/registry.cpp
  src/scenario/save_scenario.cpp
  src/scenario/times.cpp
  src/scenario/write.cpp
  src/scenario/write_checks.cpp
  USES weir_testdriver)
target_link_libraries(weir_scenarios PRIVATE ZLIB::ZLIB)
add_library(weir::scenarios ALIAS weir_scenarios)
