// What the verbs of streams, tables and joins share.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dsl/graph_builder.hpp"
#include "weir/detail/flow.hpp"
#include "weir/detail/processing.hpp"

namespace weir::detail {

// Adds `node` as a reader of `flow`.
Flow append(Flow flow, NodeSpec node);
// Throws TopologyError if a source has the topic already.
void require_unread(const GraphBuilder& builder, const std::string& topic);
void add_sink_nodes(GraphBuilder& builder, const std::string& name, std::vector<NodeId> parents,
                    const CodecPtr& key, const CodecPtr& value, const Writing& writing);
NodeId add_processor_node(GraphBuilder& builder, const std::string& name,
                          std::vector<NodeId> parents, const Processing& processing);

// The store of a table's rows.
StoreSpec row_store(std::string name, const Flow& table, const TableStore& as);
// Adds the node that turns a stream's records into a table's updates. It gets the store if that is
// asked for, or once its rows are needed.
Flow add_table(const Flow& stream, std::string name, std::string store, const TableStore& as);

// Where a repartition's records go, if not where their keys say.
struct Placement {
  std::optional<std::int32_t> partitions;
  ChoosePartitions partitioner;
};

// Writes `flow` to the internal `topic`, and goes on from a source that reads it.
Flow through_topic(Flow flow, const std::string& topic, std::string sink_name,
                   std::string source_name, const Placement& placement = {});
// Sends a stream through the topic "<base>-repartition", so that equal keys meet in one task.
Flow repartition(Flow flow, const std::string& base, const Placement& placement = {});

// Throws TopologyError unless both come from one StreamsBuilder.
void require_one_builder(const Flow& first, const Flow& second);

}  // namespace weir::detail
