// Queries and metrics of a direct run, through the engine's own code for them. The run must be
// settled, and not have stopped.
#pragma once

#include <functional>
#include <vector>

#include "direct/run.hpp"
#include "weir/detail/query.hpp"
#include "weir/metrics.hpp"

namespace weir::direct {

// The source lasts for the call.
void with_queries(Run& run, const std::function<void(detail::QuerySource&)>& ask);
std::vector<Metric> metrics_of(Run& run);

}  // namespace weir::direct
