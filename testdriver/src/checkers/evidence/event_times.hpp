// How far a run's input has got in event time, which a timestamp extractor may decide.
#pragma once

#include <vector>

#include "topologies/application.hpp"

namespace weir::checkers {

// The latest among the input that has been committed.
Timestamp latest_input_time(const topologies::Application& application);
// Of each of the journal's inputs.
std::vector<Timestamp> event_times(const Graph& graph, const journal::Journal& journal);
// For each of them, the latest up to it.
std::vector<Timestamp> event_time_after_each_input(const topologies::Application& application);

}  // namespace weir::checkers
