#pragma once

#include "bench/application/job.hpp"
#include "weir/topology.hpp"

namespace weir::bench {

// The query that bench.workload names, such as "nexmark/q3". bench.input has its bids or auctions,
// and bench.table its persons. `calls` must outlive it.
Topology build_nexmark_query(const Job& job, Countdown& calls);

}  // namespace weir::bench
