// What the verbs of streams, tables and joins share.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "dsl/graph_builder.hpp"
#include "weir/detail/flow.hpp"

namespace weir::detail {

// Adds `node` as a reader of `flow`.
Flow append(Flow flow, NodeSpec node);
NodeSpec sink_node(const Flow& from, std::string name, std::string topic, bool repartition);

// Writes `flow` to the internal `topic`, and goes on from a source that reads it.
Flow through_topic(Flow flow, const std::string& topic, std::string sink_name,
                   std::string source_name, std::optional<std::int32_t> partitions = {});
// Sends a stream through the topic "<base>-repartition", so that equal keys meet in one task.
Flow repartition(Flow flow, const std::string& base, std::optional<std::int32_t> partitions = {});

// Throws TopologyError unless both come from one StreamsBuilder.
void require_one_builder(const Flow& first, const Flow& second);

}  // namespace weir::detail
