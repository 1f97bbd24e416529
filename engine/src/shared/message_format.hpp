#pragma once

#include <cstdint>

namespace weir::shared {

// The "format" of the control messages that this Weir writes, and the highest that it reads.
constexpr std::int64_t message_format = 1;

}  // namespace weir::shared
