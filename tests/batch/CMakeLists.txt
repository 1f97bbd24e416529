add_test(NAME batch_evaluator_test COMMAND python3 -B -m unittest test_evaluator test_compare
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME batch_test
         COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/batch.py $<TARGET_FILE:weir>
                 $<IF:$<CONFIG:Sanitize>,200,2000> --jobs 1)
set_tests_properties(batch_test PROPERTIES TIMEOUT 900)
