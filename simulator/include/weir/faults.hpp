#pragma once

#include <cstdint>

namespace weir {

// When a crash or a pause strikes: at once, or the next time that the instance gets there.
enum class FaultPoint : std::uint8_t { now, before_commit, after_commit, during_restore };

// What a crash leaves of the state directory. `unsynced_lost` is a power failure.
enum class DiskFate : std::uint8_t { kept, lost, unsynced_lost };

}  // namespace weir
