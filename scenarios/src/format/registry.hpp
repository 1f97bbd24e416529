// The topologies that this program has registered.
#pragma once

#include <string>
#include <vector>

#include "weir/loop_registry.hpp"
#include "weir/registry.hpp"

namespace weir::format {

// Sorted by name. Throws Error if a registration has no name or no topology, or shares its name.
const std::vector<RegisteredTopology>& registered_topologies();

// Throws ScenarioError, with the nearest name, if there is no such topology.
const RegisteredTopology& find_topology(const std::string& name);

using LoopTests = std::vector<std::shared_ptr<const plain::detail::LoopTest>>;

// These two are the same for tests of poll loops.
const LoopTests& registered_loops();
std::shared_ptr<const plain::detail::LoopTest> find_loops(const std::string& name);

}  // namespace weir::format
