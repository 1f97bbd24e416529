#pragma once

#include <cstddef>

#include "base/progress.hpp"
#include "base/time.hpp"

namespace weir::shared {

// A part of an instance that needs no other to be stepped beside it. Production gives each a
// thread; the simulator takes their steps in any order. They meet only at the SharedState, the
// TaskHandoff, the shelves and the global stores.
class Actor {
 public:
  virtual ~Actor() = default;

  // Does a bounded amount of work, with at most one effect on the outside.
  virtual Progress step() = 0;
  // By the steady clock: when to step again even if nothing arrives.
  virtual Timestamp deadline() const = 0;
  // Some work of its own waits for a time to come.
  virtual bool waits() const = 0;
  // It waits for others to commit, which nothing tells it of. So step it again soon, though idle.
  virtual bool polls() const { return false; }
  virtual bool stopped() const = 0;
};

// How an instance numbers them. The workers come last.
constexpr std::size_t coordinator_actor = 0;
constexpr std::size_t restorer_actor = 1;
constexpr std::size_t first_worker_actor = 2;

}  // namespace weir::shared
