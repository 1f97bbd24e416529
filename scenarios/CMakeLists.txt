weir_library(weir_scenarios USES weir_core)
target_include_directories(weir_scenarios PUBLIC ../simulator/include ../simulator/src ../testdriver/src)

include(src/scenario/Files.cmake OPTIONAL)
