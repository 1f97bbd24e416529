#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "shared/shared_state.hpp"

namespace weir::coordination {

// An actor has been in one step for max.poll.interval.ms.
class WorkerHung : public Error {
 public:
  using Error::Error;
};

// Finds the actors that are stuck in a step. It counts its own checks and not the time, so a freeze
// of the whole process is no hang.
class Watchdog {
 public:
  Watchdog(std::span<const shared::ActorActivity> activities, Clock& clock, Duration limit);

  // True if the set of hung actors has changed.
  bool check();
  bool hangs(std::size_t actor) const { return watched_[actor].checks > checks_per_limit; }
  bool any_hangs() const;
  // By the steady clock.
  Timestamp deadline() const;

 private:
  static constexpr int checks_per_limit = 4;

  struct Watched {
    std::uint64_t steps = 0;
    // How many checks in a row have found the actor in this step, and when the next one counts.
    int checks = 0;
    Timestamp check_at = never;
  };

  std::span<const shared::ActorActivity> activities_;
  Clock& clock_;
  Duration interval_;
  std::vector<Watched> watched_;
};

}  // namespace weir::coordination
