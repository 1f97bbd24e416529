#pragma once

#include <vector>

#include "topologies/application.hpp"

namespace weir::checkers {

struct Output {
  const NodeSpec* sink = nullptr;
  const broker::LogEntry* entry = nullptr;
};

// All that the application has committed to its output topics, in the order written.
std::vector<Output> outputs_of(const topologies::Application& application);

}  // namespace weir::checkers
