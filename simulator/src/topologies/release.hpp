#pragma once

#include <cstddef>
#include <string>

#include "config/settings.hpp"
#include "topology/layout.hpp"
#include "weir/topology.hpp"

namespace weir::topologies {

// One version of an application.
struct Release {
  TopologyFactory topology;
  config::Settings settings;
  // What the factory built first, and its description.
  Topology built;
  std::string description;
  Layout layout;
  // Counts the upgrades before it.
  std::size_t number = 0;
};

}  // namespace weir::topologies
