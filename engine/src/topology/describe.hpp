#pragma once

#include <string>

#include "topology/graph.hpp"

namespace weir::inline topology {

// Kafka Streams' layout, space for space.
std::string describe_text(const Graph& graph);
// A Mermaid flowchart.
std::string describe_mermaid(const Graph& graph);

}  // namespace weir::inline topology
