# The core reaches the outside only through src/ports, so tests can link it without the adapters.
weir_library(weir_core
  src/config/config.cpp
  src/config/properties_file.cpp
  src/config/settings.cpp
  src/dsl/flow.cpp
  src/dsl/graph_builder.cpp
  src/dsl/serde.cpp
  src/dsl/windows.cpp
  src/operators/advance_marker.cpp
  src/operators/aggregate.cpp
  src/operators/operator.cpp
  src/operators/sink.cpp
  src/operators/source.cpp
  src/operators/stateless.cpp
  src/operators/suppress.cpp
  src/ports/status.cpp
  src/state/committed_values.cpp
  src/state/local_store.cpp
  src/state/record_cache.cpp
  src/state/row_store.cpp
  src/state/state_store.cpp
  src/state/suppress_buffer.cpp
  src/state/window_store.cpp
  src/support/base64.cpp
  src/support/names.cpp
  src/topology/describe.cpp
  src/topology/layout.cpp)
target_link_libraries(weir_core PUBLIC nlohmann_json::nlohmann_json)

include(src/kafka/Adapter.cmake)
include(src/rocksdb/Adapter.cmake)
