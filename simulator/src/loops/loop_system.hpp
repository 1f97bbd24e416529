#pragma once

#include <cstdint>
#include <string>

#include "kernel/virtual_system.hpp"
#include "loops/loop_process.hpp"

namespace weir::loops {

// Answers a poll loop when it reads a clock, draws random numbers or sleeps.
//
// A sleep delays the loop's next call of a client, and does not end its turn: the loop may hold a
// lock that another on the same thread would wait for.
class LoopSystem final : public kernel::VirtualSystem {
 public:
  LoopSystem(LoopProcess& process, Activity& activity, const std::string& service,
             std::uint64_t seed, int instance)
      : VirtualSystem(process.clock(), seed, uptime_of(instance)),
        process_(process),
        activity_(activity),
        service_(service) {}

  // The loop gets a turn.
  void resume();

  std::int64_t answer(kernel::SystemCall call) override;
  void sleep(std::chrono::nanoseconds time) override;
  std::string_view caller() const override { return process_.name(); }

 private:
  void pass(Duration time) override;

  LoopProcess& process_;
  Activity& activity_;
  const std::string& service_;
  // In this turn.
  Duration slept_{0};
  std::int64_t sleeps_ = 0;
  // A bit for each SystemCall.
  std::uint32_t calls_made_ = 0;
};

}  // namespace weir::loops
