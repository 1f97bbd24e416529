#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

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

// A new release of the application, and how its instances get it.
struct Upgrade {
  TopologyFactory topology;
  // Its application.version; by default, that of the release before.
  std::optional<std::string> version;
  // One instance after another. Otherwise all stop before any starts.
  bool rolling = false;
  // Just this one, so that two releases run side by side.
  std::optional<int> instance;
  // Of each new input and output topic that the cluster's options do not name.
  std::int32_t partitions = 1;
  // Its accept.state.loss; by default, that of the release before.
  std::optional<std::vector<std::string>> accept_state_loss;
};

}  // namespace weir::topologies
