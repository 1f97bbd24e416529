cmake_minimum_required(VERSION 3.22)
project(weir VERSION 0.1.0 LANGUAGES CXX)

option(WEIR_PRODUCTION "Build production mode, which needs librdkafka and RocksDB" ON)
option(WEIR_TESTS "Build Weir's own tests" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/Targets.cmake)
include(cmake/Dependencies.cmake)

# Each library may depend only on those before it.
add_subdirectory(engine)
add_subdirectory(simulator)
add_subdirectory(testdriver)
add_subdirectory(scenarios)
add_subdirectory(fuzz)
add_subdirectory(cli)
add_subdirectory(examples)

if(WEIR_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
