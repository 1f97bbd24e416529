#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "shared/shared_state.hpp"

namespace weir::coordination {

// A actor has been in one step for max.poll.interval.ms.
class WorkerHung : public Error {
 public:
  using Error::Error;
};

// Finds the actors that are busy and get nowhere. It counts its own looks and not the time, so a
// freeze of the whole process is no hang.
class Watchdog {
 public:
  Watchdog(std::span<const shared::Pulse> pulses, Clock& clock, Duration limit);

  // True if that changed which actors hang.
  bool look();
  bool hangs(std::size_t actor) const { return watched_[actor].looks > looks_per_limit; }
  bool any_hangs() const;
  // By the steady clock.
  Timestamp deadline() const;

 private:
  static constexpr int looks_per_limit = 4;

  struct Watched {
    std::uint64_t steps = 0;
    // How many in a row have found it in this step, and when the next one counts.
    int looks = 0;
    Timestamp look_at = never;
  };

  std::span<const shared::Pulse> pulses_;
  Clock& clock_;
  Duration interval_;
  std::vector<Watched> watched_;
};

}  // namespace weir::coordination
