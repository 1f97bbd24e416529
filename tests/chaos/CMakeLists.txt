set(scratch ${CMAKE_CURRENT_BINARY_DIR}/run)
set(environment WEIR_BIN=$<TARGET_FILE:weir> WEIR_CHAOS_DIR=${scratch}
                PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/production)

# These take turns at one folder. Each counts as several tests, since brokers and instances that are
# starved would miss their sessions.
function(weir_chaos_test name)
  add_test(NAME chaos_${name}_test COMMAND ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(chaos_${name}_test PROPERTIES ENVIRONMENT "${environment}"
    LABELS "broker;full" RESOURCE_LOCK chaos_cluster PROCESSORS 4)
endfunction()

foreach(part failover memory faults)
  weir_chaos_test(${part} ${PROJECT_SOURCE_DIR}/scripts/chaos ${part} --short --dir ${scratch})
endforeach()
set_property(TEST chaos_faults_test APPEND PROPERTY LABELS threads)
foreach(module broker_damage broker_restart)
  weir_chaos_test(${module} python3 -B -m unittest -v test_${module})
endforeach()

add_test(NAME chaos_judge_test COMMAND python3 -B -m unittest -v test_judge test_schedule
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(chaos_judge_test PROPERTIES ENVIRONMENT "${environment}")
