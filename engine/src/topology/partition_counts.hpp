#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "topology/graph.hpp"

namespace weir::inline topology {

// By NodeId, the partitions of each source's topic, given those of the external ones. A repartition
// topic has its explicit count, or that of the topics that it is joined with, or else the largest
// among the sources of the sub-topology that writes it. Throws TopologyError if joined topics
// differ.
std::vector<std::int32_t> source_partitions(const Graph& graph,
                                            const std::map<std::string, std::int32_t>& external);

}  // namespace weir::inline topology
