# A main() with all the commands, for whichever topologies the program registers.
add_library(weir_main STATIC
  src/describe.cpp
  src/explore.cpp
  src/main.cpp
  src/replay.cpp
  src/run.cpp
  src/subject.cpp)
weir_compile_options(weir_main)
target_link_libraries(weir_main PUBLIC weir_search weir_engine PRIVATE weir_search_internal CLI11::CLI11)
# Parsing arguments takes no time to run, and long to optimize.
set_source_files_properties(src/main.cpp src/describe.cpp PROPERTIES COMPILE_OPTIONS -O0)
if(WEIR_HAS_KAFKA)
  target_compile_definitions(weir_main PRIVATE WEIR_HAS_KAFKA)
endif()
if(WEIR_HAS_ROCKSDB)
  target_compile_definitions(weir_main PRIVATE WEIR_HAS_ROCKSDB)
  target_link_libraries(weir_main PRIVATE weir_simulator_rocksdb)
endif()
add_library(weir::main ALIAS weir_main)
