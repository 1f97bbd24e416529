weir_library(weir_testdriver
  src/driver/driver.cpp
  src/driver/operations.cpp
  src/driver/plain_printer.cpp
  src/driver/test_driver.cpp
  src/driver/test_topics.cpp
  src/properties/advances.cpp
  src/properties/at_least_once.cpp
  src/properties/checkers.cpp
  src/properties/consumption.cpp
  src/properties/evidence.cpp
  src/properties/exactly_once.cpp
  src/properties/grace.cpp
  src/properties/liveness.cpp
  src/properties/restore.cpp
  src/properties/store_content.cpp
  src/properties/suppress.cpp
  USES weir_simulator)
add_library(weir::testdriver ALIAS weir_testdriver)
