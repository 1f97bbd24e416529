#pragma once

#include <cstdint>
#include <string>

namespace weir::bench {

struct Counts {
  std::int64_t records = 0;
  std::int64_t allocations = 0;
};

// Runs a small backlog of the workload through run_lone_instance(). Throws if the results are
// wrong.
Counts count_workload(const std::string& workload);

}  // namespace weir::bench
