cmake_minimum_required(VERSION 3.22)
project(weir VERSION 0.1.0 LANGUAGES CXX)

option(WEIR_PRODUCTION "Build production mode, which needs librdkafka and RocksDB" ON)
option(WEIR_TESTS "Build Weir's own tests" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_EXAMPLES "Build the examples, and the weir command with them" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_INSTALL "Add the rules for cmake --install and CPack" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_UNITY "Compile each folder as one unit, which takes far less time" ON)
option(WEIR_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/Targets.cmake)
include(cmake/Dependencies.cmake)
include(cmake/ScenarioTests.cmake)
include(cmake/Instrument.cmake)

# Each library may depend only on those before it.
add_subdirectory(engine)
add_subdirectory(simulator)
add_subdirectory(testdriver)
add_subdirectory(scenarios)
add_subdirectory(fuzz)
add_subdirectory(cli)

if(WEIR_EXAMPLES OR WEIR_TESTS)
  add_subdirectory(examples)
endif()
if(WEIR_INSTALL)
  include(cmake/Install.cmake)
endif()

if(WEIR_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
