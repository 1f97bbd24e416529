#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "kernel/system.hpp"
#include "ports/environment.hpp"
#include "weir/random.hpp"

namespace weir::kernel {

class StoppedClock final : public Clock {
 public:
  explicit StoppedClock(Timestamp at = 0) : wall_time(at), steady_time(at) {}
  Timestamp wall() override { return wall_time; }
  Timestamp steady() override { return steady_time; }

  Timestamp wall_time;
  Timestamp steady_time;
};

// One thread's view of a virtual clock, and random numbers that are none of the scheduler's. A
// sleep only puts that view ahead.
class VirtualSystem : public System {
 public:
  // steady_clock is `uptime` ahead of the clock's steady time.
  VirtualSystem(Clock& clock, std::uint64_t seed, Duration uptime = {})
      : clock_(clock), random_(seed), uptime_(uptime) {}

  // Machines were started on different days, so their steady clocks cannot be compared.
  static Duration uptime_of(int instance) { return std::chrono::days(1000 + (instance % 1000)); }

  std::int64_t answer(SystemCall call) override;
  void sleep(std::chrono::nanoseconds time) override;

  // The user's code has got on with its work, so what it has read so far was no busy wait.
  void note_progress() { reads_ = 0; }
  // The engine calls the user's code anew.
  void begin_call() {
    note_progress();
    rand_is_seeded = false;
  }

 protected:
  // Is told the whole milliseconds that go by in sleeps and busy waits.
  virtual void pass(Duration /*time*/) {}

 private:
  void catch_up();
  void move_on(std::chrono::nanoseconds time);

  Clock& clock_;
  Random random_;
  Duration uptime_;
  std::chrono::nanoseconds now_{0};
  // Less than a millisecond.
  std::chrono::nanoseconds not_passed_{0};
  std::int64_t reads_ = 0;
};

// Turns answers into others that the code could as well have got, to see what depends on them.
class Variation {
 public:
  explicit Variation(std::uint64_t seed);

  // Any time may pass between two calls of the user's code.
  void begin_call() { in_new_call_ = true; }
  std::int64_t vary(SystemCall call, std::int64_t answer);

 private:
  Random random_;
  // The most that passes between two calls.
  std::int64_t longest_pause_;
  // What the clocks are ahead by, in nanoseconds.
  std::int64_t ahead_;
  bool in_new_call_ = false;
};

}  // namespace weir::kernel
