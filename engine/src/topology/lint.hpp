// Finds likely mistakes in a topology and its config.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "topology/graph.hpp"
#include "weir/config.hpp"

namespace weir::inline topology {

struct Lint {
  std::string rule;
  // A store, a node or a topic.
  std::string name;
  std::string message;
};

// The keys of `spread_stores` are meant to be in several tasks.
std::vector<Lint> lint(const Graph& graph, const Config& config,
                       std::span<const std::string> spread_stores = {});

// One line each.
std::string lint_text(std::span<const Lint> found);

}  // namespace weir::inline topology
