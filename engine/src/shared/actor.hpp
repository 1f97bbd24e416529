#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>

#include "base/progress.hpp"
#include "base/time.hpp"

namespace weir::shared {

// A state machine of an instance that can run by itself. Production gives each a thread; the
// simulator takes their steps in any order. They meet only at the SharedState, the TaskHandoff, the
// StoreRegistry and the global stores.
class Actor {
 public:
  virtual ~Actor() = default;

  // Does a bounded amount of work, with at most one effect on the outside and one write to disk.
  virtual Progress step() = 0;
  // By the steady clock: when to step again even if nothing arrives.
  virtual Timestamp deadline() const = 0;
  // Whether work is pending that only waits for a timeout, such as a retry.
  virtual bool waits() const { return false; }
  // Whether it waits for other instances' commits. Nothing announces those, so it must be stepped
  // again soon even when idle.
  virtual bool polls() const { return false; }
  virtual bool stopped() const = 0;
};

// The first of the items' times, or `never` if there is no item.
Timestamp earliest_of(const auto& items, const auto& time_of) {
  Timestamp first = never;
  for (const auto& item : items) first = std::min(first, std::invoke(time_of, item));
  return first;
}

// The actors' numbers in an instance. The workers come last.
constexpr std::size_t coordinator_actor = 0;
constexpr std::size_t restorer_actor = 1;
constexpr std::size_t first_worker_actor = 2;

}  // namespace weir::shared
