#pragma once

#include <cstdint>

namespace weir::admin {

// Where a reset puts the offsets of the inputs.
struct Destination {
  enum class Kind : std::uint8_t { earliest, latest, offset, time };

  Kind kind = Kind::earliest;
  // The offset or the time.
  std::int64_t value = 0;
  bool is_default = false;
};

}  // namespace weir::admin
