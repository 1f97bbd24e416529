# The weir command with the examples and the subjects, of which scripts/mutations makes its mutants.
add_executable(weir-subjects EXCLUDE_FROM_ALL subjects.cpp)
weir_compile_options(weir-subjects)
target_compile_options(weir-subjects PRIVATE -Og)
target_link_libraries(weir-subjects PRIVATE weir_examples weir::main)

# Only that each still fits the source.
add_test(NAME mutations_apply_test
         COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/mutations.py --check)
