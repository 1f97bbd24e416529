find_package(GTest 1.12 CONFIG REQUIRED)

# weir_test(NAME SOURCES... LINK lib... [LABEL label]): a GoogleTest binary, run by CTest as one test.
# The label "broker" marks those that need a real cluster in WEIR_TEST_BROKERS.
function(weir_test name)
  cmake_parse_arguments(ARG "" "LABEL" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  weir_compile_options(${name})
  # Test bodies gain nothing from the optimizer, which would double their build time.
  target_compile_options(${name} PRIVATE -O0)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE ${ARG_LINK} GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS "${ARG_LABEL}" TIMEOUT 900)
endfunction()

add_subdirectory(contract)
add_subdirectory(kafka)
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/scenarios/files/CMakeLists.txt)
  add_subdirectory(scenarios/files)
endif()
