// The topologies that this program has registered.
#pragma once

#include <string>
#include <vector>

#include "weir/registry.hpp"

namespace weir::format {

// Sorted by name. Throws Error if a registration has no name or no topology, or shares its name.
const std::vector<RegisteredTopology>& registered_topologies();

// Throws ScenarioError, with the nearest name, if there is no such topology.
const RegisteredTopology& find_topology(const std::string& name);

}  // namespace weir::format
