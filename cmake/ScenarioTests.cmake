# weir_add_scenario_tests(PROGRAM target FOLDER folder [ARGS argument...])
#
# Makes a CTest test of each .json file in or below the folder, named by its path from the current
# source directory. The program links weir::main, and ARGS go to its `replay`.
function(weir_add_scenario_tests)
  cmake_parse_arguments(PARSE_ARGV 0 ARG "" "PROGRAM;FOLDER" "ARGS")
  if(NOT ARG_PROGRAM OR NOT ARG_FOLDER OR ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: weir_add_scenario_tests(PROGRAM target FOLDER folder [ARGS argument...])")
  endif()
  cmake_path(ABSOLUTE_PATH ARG_FOLDER NORMALIZE OUTPUT_VARIABLE folder)
  # Brackets, stars and question marks in the folder's own path are no pattern.
  string(REGEX REPLACE "([][*?])" "[\\1]" pattern "${folder}")
  file(GLOB_RECURSE files CONFIGURE_DEPENDS "${pattern}/*.json")
  if(NOT files)
    message(FATAL_ERROR "weir_add_scenario_tests: there is no .json file in ${folder}")
  endif()
  foreach(file IN LISTS files)
    cmake_path(RELATIVE_PATH file OUTPUT_VARIABLE name)
    add_test(NAME "${name}" COMMAND ${ARG_PROGRAM} replay "${file}" ${ARG_ARGS})
    set_tests_properties("${name}" PROPERTIES LABELS scenario)
  endforeach()
endfunction()
