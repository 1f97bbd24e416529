#pragma once

#include <cstdint>
#include <optional>

#include "weir/types.hpp"

namespace weir {

// When a fault is injected: at once, or the next time that the instance gets there.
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

// What becomes of the batches and the commit that a process had sent when it crashed. With `any`,
// the seed decides.
enum class InFlight : std::uint8_t { any, lands, lost };

// A send that timed out may have reached the log. One that is too large stops the instance.
enum class SendError : std::uint8_t { timed_out, too_large };

// A call that fails has no effect. One that times out has had it.
enum class EffectError : std::uint8_t { failed, timed_out };

// The virtual time that a worker spends on each record. By default, work takes none.
struct SlowWork {
  // For a record that a task reads.
  Duration per_input{0};
  // For one that a sink makes, be it for an input, a timer or a cache's flush.
  Duration per_output{0};
  // So many inputs are read first, at no cost.
  std::int64_t after = 0;
  // Work is free again once so many slow inputs have been read.
  std::optional<std::int64_t> records;
};

}  // namespace weir
