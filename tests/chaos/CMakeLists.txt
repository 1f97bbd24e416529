# All but the judge's test start a cluster of their own in run/kafka, which scripts/test stops after
# an interrupt. They run alone, since starved brokers and instances would miss their sessions.
set(scratch ${CMAKE_CURRENT_BINARY_DIR}/run)
set(environment WEIR_BIN=$<TARGET_FILE:weir> WEIR_CHAOS_DIR=${scratch}
                PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/production)

function(weir_chaos_test name)
  add_test(NAME chaos_${name}_test COMMAND ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(chaos_${name}_test PROPERTIES
    ENVIRONMENT "${environment}" LABELS broker RUN_SERIAL ON TIMEOUT 900)
endfunction()

foreach(part failover memory faults)
  weir_chaos_test(${part} ${PROJECT_SOURCE_DIR}/scripts/chaos ${part} --short --dir ${scratch})
endforeach()
weir_chaos_test(broker_restart python3 -B -m unittest -v test_broker_restart)
# It needs no broker, but the label puts the Kafka client that it imports on PATH.
weir_chaos_test(judge python3 -B -m unittest -v test_judge test_schedule)
