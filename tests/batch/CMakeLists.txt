add_test(NAME batch_evaluator_test
         COMMAND python3 -B -m unittest test_evaluator test_repartitions test_compare
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set(batch python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/batch.py $<TARGET_FILE:weir>)
add_test(NAME batch_test COMMAND ${batch} $<IF:$<CONFIG:Sanitize>,200,2000> --jobs 1)
add_test(NAME batch_backlog_test COMMAND ${batch} $<IF:$<CONFIG:Sanitize>,100,1000> --backlog --jobs 1)
