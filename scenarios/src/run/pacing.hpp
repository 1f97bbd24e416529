// Has the wall clock follow the records' times, so that what it set off in production recurs. A
// global table's records do not count, as they are often much older than the rest.
#pragma once

#include <span>

#include "format/scenario.hpp"
#include "topologies/cluster.hpp"

namespace weir::run {

// 0 if no record has a time.
Timestamp first_paced_time(const format::Scenario& scenario, const Layout& layout);

// Each record comes when the clock has reached its time, or at once if that has passed.
void produce_paced(topologies::Cluster& cluster, std::span<const InputRecord> records);

}  // namespace weir::run
