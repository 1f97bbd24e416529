# The core reaches the outside only through src/ports, so tests can link it without the adapters.
weir_library(weir_core
  src/ports/status.cpp)
target_link_libraries(weir_core PUBLIC nlohmann_json::nlohmann_json)

include(src/kafka/Adapter.cmake)
include(src/rocksdb/Adapter.cmake)
