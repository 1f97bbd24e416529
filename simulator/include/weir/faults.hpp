#pragma once

#include <cstdint>

namespace weir {

// When a fault strikes: at once, or the next time that the instance gets there.
enum class FaultPoint : std::uint8_t {
  now,
  before_commit,
  after_commit,
  during_restore,
  during_commit,
  during_handover,
};

// What a crash leaves of the state directory. `unsynced_lost` is a power failure.
enum class DiskFate : std::uint8_t { kept, lost, unsynced_lost };

// A send that timed out may have reached the log. One that is too large stops the instance.
enum class SendError : std::uint8_t { timed_out, too_large };

// A call that fails has no effect. One that times out has had it.
enum class EffectError : std::uint8_t { failed, timed_out };

}  // namespace weir
