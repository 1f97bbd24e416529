# scripts/check-install also builds this as a project of its own, on an installed Weir.
if(NOT TARGET weir::probes)
  cmake_minimum_required(VERSION 3.22)
  project(probes LANGUAGES CXX)
  find_package(weir REQUIRED)
  find_package(GTest CONFIG REQUIRED)
  enable_testing()
endif()
set(internals ${CMAKE_CURRENT_SOURCE_DIR}/../../fuzz/src)

add_library(probes_cases OBJECT libraries_test.cpp probes_test.cpp)
target_compile_features(probes_cases PRIVATE cxx_std_20)
target_compile_options(probes_cases PRIVATE -O0)
target_compile_definitions(probes_cases PRIVATE SUBJECTS_FILE="${CMAKE_CURRENT_SOURCE_DIR}/subjects.cpp")
target_include_directories(probes_cases PRIVATE ${internals})
target_link_libraries(probes_cases PUBLIC GTest::gmock GTest::gtest_main)

# The same cases, on each kind of target and at each level of optimization.
add_executable(probes_O0_test subjects.cpp)
add_executable(probes_Og_test)
add_executable(probes_O2_test)
add_library(probes_subjects_Og OBJECT subjects.cpp)
add_library(probes_subjects_O2 STATIC subjects.cpp)

target_compile_options(probes_O0_test PRIVATE -O0)
target_link_libraries(probes_O0_test PRIVATE probes_cases nlohmann_json::nlohmann_json)
weir_instrument(probes_O0_test)

weir_instrument(probes_subjects_Og)
target_compile_options(probes_subjects_Og PRIVATE -Og)
target_link_libraries(probes_subjects_Og PRIVATE GTest::gtest nlohmann_json::nlohmann_json)
target_link_libraries(probes_Og_test PRIVATE probes_cases probes_subjects_Og)

target_compile_options(probes_subjects_O2 PRIVATE -O2)
target_link_libraries(probes_subjects_O2 GTest::gtest nlohmann_json::nlohmann_json)
weir_instrument(probes_subjects_O2)
target_link_libraries(probes_O2_test probes_cases probes_subjects_O2)

foreach(program probes_O0_test probes_Og_test probes_O2_test)
  add_test(NAME ${program} COMMAND ${program})
endforeach()
