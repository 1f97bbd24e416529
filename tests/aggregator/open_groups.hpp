#pragma once

#include <cstdint>

#include "support/lone_task.hpp"
#include "weir/processor.hpp"

namespace weir::testing_support {

// One task of an Aggregator, outside any cluster, with a steady number of open groups. A group
// opens each millisecond, and none completes.
class OpenGroups {
 public:
  // As many groups again have timed out already, so their deletes lie at the head of the index.
  OpenGroups(Database& disk, TimeDomain clock, std::int64_t groups);

  // Looks for a timeout on the wall clock, as a worker does between batches, and fires it.
  void check();
  // Opens a group, which makes the oldest time out.
  void turn_over();
  // On stream time: opens a group that is older than all the deleted ones, and so is due at once.
  void add_ancient();
  std::int64_t timeouts() const { return lone_.results; }

 private:
  void add(Timestamp timestamp);

  LoneTask lone_;
  Offset offset_ = 0;
};

}  // namespace weir::testing_support
