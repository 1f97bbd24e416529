# What each release stored, opened by today's build. docs/formats.md says how to add a release.
add_library(weir_pinned_topology OBJECT topology.cpp)
target_link_libraries(weir_pinned_topology PUBLIC weir_scenarios)
add_executable(weir-pinned)
target_link_libraries(weir-pinned PRIVATE weir_pinned_topology weir::main)
add_executable(weir-pinned-calls calls.cpp)
target_link_libraries(weir-pinned-calls PRIVATE weir_pinned_topology weir::engine weir::fuzz)
foreach(target weir_pinned_topology weir-pinned-calls)
  weir_compile_options(${target})
  target_compile_options(${target} PRIVATE -O0)
endforeach()

foreach(module files state)
  add_test(NAME weir_release_${module}_test COMMAND python3 -B -m unittest -v test_${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(weir_release_${module}_test PROPERTIES ENVIRONMENT
    "WEIR_BIN=$<TARGET_FILE:weir-pinned>;WEIR_CALLS_BIN=$<TARGET_FILE:weir-pinned-calls>;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/production:${PROJECT_SOURCE_DIR}/tests/cli")
endforeach()
set_tests_properties(weir_release_state_test PROPERTIES LABELS broker)
