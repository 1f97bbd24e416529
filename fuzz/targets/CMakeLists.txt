# The tests run these on the inputs that are kept. scripts/fuzz builds them with libFuzzer.
add_library(weir_fuzz_targets STATIC EXCLUDE_FROM_ALL readers.cpp stored.cpp)
weir_compile_options(weir_fuzz_targets)
target_include_directories(weir_fuzz_targets PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(weir_fuzz_targets PUBLIC weir_scenarios PRIVATE weir_scenarios_internal)

if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  foreach(target scenario properties stored)
    add_executable(weir-fuzz-${target} libfuzzer_entry.cpp)
    target_compile_definitions(weir-fuzz-${target} PRIVATE WEIR_TARGET=${target})
    target_link_libraries(weir-fuzz-${target} PRIVATE weir_fuzz_targets -fsanitize=fuzzer)
  endforeach()
endif()
