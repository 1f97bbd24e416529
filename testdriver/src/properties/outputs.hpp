#pragma once

#include <cstdint>
#include <vector>

#include "cluster/cluster.hpp"

namespace weir {

struct Output {
  const NodeSpec* sink = nullptr;
  const sim::LogEntry* entry = nullptr;
};

// All that the application has committed to its output topics, in the order written.
std::vector<Output> outputs_of(const sim::Cluster& cluster);

}  // namespace weir
