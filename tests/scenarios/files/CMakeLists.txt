weir_test(scenario_files_test
  examples_test.cpp
  expectation_test.cpp
  expression_test.cpp
  fault_table_test.cpp
  inline_topology_test.cpp
  read_test.cpp
  refusal_test.cpp
  values_test.cpp
  write_test.cpp
  LINK weir_scenarios_internal weir_examples ZLIB::ZLIB)

# Registrations last as long as the program, so a wrong one needs a program of its own.
weir_test(duplicate_registration_test duplicate_registration_test.cpp LINK weir_scenarios_internal)
