# The weir command as its users meet it, apart from production mode.
foreach(module arguments check_upgrade describe explain explore junit limits lint numbers
               privacy recordings replay schema upgrade workloads)
  add_test(NAME weir_cli_${module}_test COMMAND python3 -B -m unittest -v test_${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(weir_cli_${module}_test PROPERTIES
    ENVIRONMENT "WEIR_BIN=$<TARGET_FILE:weir>")
endforeach()
set_tests_properties(weir_cli_limits_test PROPERTIES LABELS search)

if(NOT CMAKE_BUILD_TYPE STREQUAL "Sanitize")
  add_test(NAME weir_cli_report_test COMMAND python3 -B -m unittest -v test_report
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(weir_cli_report_test PROPERTIES
    ENVIRONMENT "WEIR_BIN=$<TARGET_FILE:weir>" LABELS browser)
endif()

# This one needs another build's binary in WEIR_OTHER_BIN, so only `ctest -C CrossBuild` runs it.
if(NOT CMAKE_BUILD_TYPE STREQUAL "Sanitize")
  add_test(NAME weir_cross_build_test COMMAND python3 -B -m unittest -v test_cross_build
           CONFIGURATIONS CrossBuild WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(weir_cross_build_test PROPERTIES
    ENVIRONMENT "WEIR_BIN=$<TARGET_FILE:weir>")
endif()
