# The core reaches the outside only through src/ports, so tests can link it without the adapters.
weir_library(weir_core
  src/aggregator/group_keeper.cpp
  src/aggregator/group_row.cpp
  src/aggregator/names.cpp
  src/aggregator/wiring.cpp
  src/clients/client_settings.cpp
  src/clients/commit_queue.cpp
  src/clients/consumer.cpp
  src/clients/consumer_impl.cpp
  src/clients/cursors.cpp
  src/clients/deadline.cpp
  src/clients/process.cpp
  src/clients/producer.cpp
  src/config/config.cpp
  src/config/properties_file.cpp
  src/config/saved_properties.cpp
  src/config/settings.cpp
  src/config/values.cpp
  src/coordination/admission.cpp
  src/coordination/advance_request.cpp
  src/coordination/assignor.cpp
  src/coordination/control_feed.cpp
  src/coordination/idle_watch.cpp
  src/coordination/leader.cpp
  src/coordination/lease.cpp
  src/coordination/message_writer.cpp
  src/coordination/messages.cpp
  src/coordination/publisher.cpp
  src/coordination/purger.cpp
  src/coordination/reporter.cpp
  src/coordination/standby_placement.cpp
  src/dsl/aggregation_verbs.cpp
  src/dsl/foreign_key_verbs.cpp
  src/dsl/graph_builder.cpp
  src/dsl/join_verbs.cpp
  src/dsl/nodes.cpp
  src/dsl/number_text.cpp
  src/dsl/options.cpp
  src/dsl/processor_verbs.cpp
  src/dsl/schema_registry.cpp
  src/dsl/serde.cpp
  src/dsl/stream_verbs.cpp
  src/dsl/table_verbs.cpp
  src/dsl/topic_verbs.cpp
  src/dsl/topology.cpp
  src/dsl/windows.cpp
  src/metrics/engine_metrics.cpp
  src/metrics/own_metrics.cpp
  src/operators/aggregate.cpp
  src/operators/alarms.cpp
  src/operators/cogroup.cpp
  src/operators/dead_letter.cpp
  src/operators/derived_tables.cpp
  src/operators/foreign_key_join.cpp
  src/operators/foreign_key_messages.cpp
  src/operators/lookup_joins.cpp
  src/operators/operator.cpp
  src/operators/outside.cpp
  src/operators/processor_node.cpp
  src/operators/repartition_records.cpp
  src/operators/session_aggregation.cpp
  src/operators/sink.cpp
  src/operators/sliding_aggregation.cpp
  src/operators/source.cpp
  src/operators/stateless.cpp
  src/operators/store_access.cpp
  src/operators/stored_table.cpp
  src/operators/stream_join.cpp
  src/operators/suppress.cpp
  src/operators/table_aggregate.cpp
  src/operators/table_joins.cpp
  src/operators/window_aggregation.cpp
  src/operators/write_limits.cpp
  src/ports/status.cpp
  src/queries/query_desk.cpp
  src/runtime/advance_tracker.cpp
  src/runtime/backlog_watch.cpp
  src/runtime/board.cpp
  src/runtime/changelog_extent.cpp
  src/runtime/changelog_reader.cpp
  src/runtime/checkpoint.cpp
  src/runtime/collector.cpp
  src/runtime/commit.cpp
  src/runtime/coordinator.cpp
  src/runtime/depot.cpp
  src/runtime/drop_report.cpp
  src/runtime/global_store.cpp
  src/runtime/global_stores.cpp
  src/runtime/input_scheduler.cpp
  src/runtime/input_survey.cpp
  src/runtime/instance.cpp
  src/runtime/internal_topics.cpp
  src/runtime/latest_writes.cpp
  src/runtime/leftovers.cpp
  src/runtime/offsets_copy.cpp
  src/runtime/owned_task.cpp
  src/runtime/pipeline.cpp
  src/runtime/positions.cpp
  src/runtime/replica.cpp
  src/runtime/restorer.cpp
  src/runtime/retries.cpp
  src/runtime/state_check.cpp
  src/runtime/task.cpp
  src/runtime/task_disk.cpp
  src/runtime/task_inputs.cpp
  src/runtime/task_set.cpp
  src/runtime/time_limit.cpp
  src/runtime/topic_setup.cpp
  src/runtime/topic_watch.cpp
  src/runtime/watchdog.cpp
  src/runtime/worker.cpp
  src/runtime/writer_queues.cpp
  src/state/committed_values.cpp
  src/state/empty_ranges.cpp
  src/state/join_buffer.cpp
  src/state/key_filter.cpp
  src/state/local_store.cpp
  src/state/memory_database.cpp
  src/state/pending_writes.cpp
  src/state/record_cache.cpp
  src/state/rewindable_store.cpp
  src/state/row_store.cpp
  src/state/state_store.cpp
  src/state/suppress_buffer.cpp
  src/state/time_index.cpp
  src/state/timer_store.cpp
  src/state/unmatched_store.cpp
  src/state/version_store.cpp
  src/state/window_store.cpp
  src/support/base64.cpp
  src/support/crc32.cpp
  src/support/murmur3.cpp
  src/support/names.cpp
  src/support/private_files.cpp
  src/support/redaction.cpp
  src/topology/bound_codec.cpp
  src/topology/describe.cpp
  src/topology/graph.cpp
  src/topology/layout.cpp
  src/topology/lint.cpp
  src/topology/node_order.cpp
  src/topology/partition_counts.cpp
  src/topology/store_definitions.cpp
  src/topology/time_order.cpp
  src/upgrade/footprint.cpp
  src/upgrade/manifest.cpp
  src/upgrade/store_changes.cpp
  src/upgrade/topic_changes.cpp)
target_link_libraries(weir_core PUBLIC nlohmann_json::nlohmann_json Threads::Threads PRIVATE ZLIB::ZLIB)

if(TARGET protobuf::libprotobuf)
  add_library(weir_protobuf INTERFACE)
  target_include_directories(weir_protobuf
                             INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/protobuf/include>)
  target_link_libraries(weir_protobuf INTERFACE weir_core protobuf::libprotobuf)
  add_library(weir::protobuf ALIAS weir_protobuf)
endif()

include(src/kafka/Adapter.cmake)
include(src/rocksdb/Adapter.cmake)

# What a production program links. Without the adapters it has the DSL, but no Application.
if(WEIR_HAS_KAFKA)
  add_library(weir_engine STATIC
    src/production/application.cpp
    src/production/connect.cpp
    src/production/monitoring_server.cpp
    src/production/prometheus_text.cpp
    src/production/runner.cpp
    src/production/state_directory.cpp
    src/production/system.cpp)
  # Serving a few pages takes no time to run, and long to optimize.
  set_source_files_properties(src/production/monitoring_server.cpp PROPERTIES COMPILE_OPTIONS -O0)
  weir_compile_options(weir_engine)
  weir_use_internals(weir_engine weir_core)
  target_link_libraries(weir_engine PUBLIC weir_core
                        PRIVATE weir_kafka weir_rocksdb weir_httplib PkgConfig::WEIR_PROMETHEUS)
else()
  add_library(weir_engine INTERFACE)
  target_link_libraries(weir_engine INTERFACE weir_core)
endif()
add_library(weir::engine ALIAS weir_engine)
