#pragma once

#include "bench/application/job.hpp"
#include "weir/topology.hpp"

namespace weir::bench {

// The topology that bench.workload names. `calls` must outlive it.
Topology build_workload(const Job& job, Countdown& calls);

}  // namespace weir::bench
