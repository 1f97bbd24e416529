#pragma once

#include <functional>
#include <vector>

#include "weir/events.hpp"

namespace weir::generators {

// Returns a function that draws one run's input. Throws Error if the events do not fit the
// topologies.
std::function<std::vector<InputRecord>(Random&)> input_generator(
    const std::vector<Topology>& topologies, const std::vector<Events>& all);

}  // namespace weir::generators
