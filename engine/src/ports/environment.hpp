// The small ports: time, randomness, effects, waking and diagnostics.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/ids.hpp"
#include "weir/detail/effect_call.hpp"
#include "weir/types.hpp"

namespace weir::inline ports {

class Clock {
 public:
  virtual ~Clock() = default;
  // The time of day, which may jump.
  virtual Timestamp wall() = 0;
  // Milliseconds from any origin, never going back. For intervals and timeouts.
  virtual Timestamp steady() = 0;
};

class Entropy {
 public:
  virtual ~Entropy() = default;
  virtual std::uint64_t next() = 0;
};

// Stands between a task and the services that its effects call.
class Effects {
 public:
  virtual ~Effects() = default;
  virtual std::any call(TaskId task, const detail::EffectCall& effect) = 0;
};

// Asks for an actor's next step to come soon. Safe from any thread.
class Wakeup {
 public:
  virtual ~Wakeup() = default;
  virtual void wake() = 0;
};

// `recovery` reports a fault that the engine has dealt with; a `warning` asks someone to act.
enum class Severity : std::uint8_t { info, recovery, warning, error };

// May be called from any thread.
class Logger {
 public:
  virtual ~Logger() = default;
  virtual void write(Severity severity, std::string_view message) = 0;
};

}  // namespace weir::inline ports
