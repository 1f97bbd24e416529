// What a scenario or a driver can do to a cluster.
#pragma once

#include <cstdint>
#include <vector>

#include "weir/faults.hpp"
#include "weir/input.hpp"

namespace weir::step {

// Also what produce_file becomes.
struct Produce {
  std::vector<InputRecord> records;
};
struct Advance {
  Duration by{0};
};
struct AdvanceStreamTime {
  Timestamp to = 0;
};
struct Crash {
  int instance = 0;
  FaultPoint at = FaultPoint::now;
  DiskFate disk = DiskFate::kept;
};
struct Pause {
  int instance = 0;
  FaultPoint at = FaultPoint::now;
};
struct Resume {
  int instance = 0;
};
struct Stop {
  int instance = 0;
};
struct Start {
  int instance = 0;
};
struct Rebalance {};
struct Compact {};
// Lets the scheduler take this many turns, so that the next step finds work half done.
struct Run {
  std::int64_t events = 0;
};

}  // namespace weir::step
