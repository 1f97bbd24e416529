#pragma once

#include <cstdint>

namespace weir::state {

// A write passes through these in turn: it waits in the record cache, is flushed and logged, and is
// committed. Reading one version also shows the writes that are further along.
enum class Version : std::uint8_t { cached, flushed, committed };

}  // namespace weir::state
