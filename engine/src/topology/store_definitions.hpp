// From the specs that processors name to the graph's stores.
#pragma once

#include "topology/graph.hpp"
#include "weir/detail/processing.hpp"

namespace weir::inline topology {

// Throws TopologyError for wrong durations.
StoreSpec store_from(const detail::StoreDefinition& definition);
// Throws TopologyError unless the store has the definition's kind and types.
void require_fit(const detail::StoreDefinition& definition, const StoreSpec& store);

}  // namespace weir::inline topology
