// How far one step may move the wall clock, and how exactly.
#pragma once

#include <chrono>

#include "base/time.hpp"
#include "world/foreign_producer.hpp"

namespace weir::world {

// Live instances have something to do each hour, so a span costs time in proportion. Beyond a
// month, only a day's last such turn is run.
constexpr Duration exact_advance = std::chrono::days(30);
constexpr Duration coarse_step = std::chrono::days(1);

// Throws InvalidStep if the clock cannot get there.
inline Timestamp end_of_advance(Timestamp now, Duration by) {
  if (by.count() < 0) throw InvalidStep("the wall clock cannot go back");
  if (after(now, by) > never / 2) throw InvalidStep("the wall clock cannot move that far");
  return now + by.count();
}

inline void require_advance_for_instances(Duration by) {
  if (by > std::chrono::days(36'500)) {
    throw InvalidStep(
        "the wall clock can move by at most 36500 days in one step while an instance runs");
  }
}

}  // namespace weir::world
