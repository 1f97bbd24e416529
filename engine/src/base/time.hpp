// Arithmetic on times, which users may set as high as the largest int64.
#pragma once

#include <algorithm>
#include <limits>

#include "weir/types.hpp"

namespace weir::inline base {

constexpr Timestamp never = std::numeric_limits<Timestamp>::max();

// `time` plus a duration that is not negative, capped at `never`.
constexpr Timestamp after(Timestamp time, Duration duration) {
  return std::max<Timestamp>(time, 0) > never - duration.count() ? never : time + duration.count();
}

constexpr Duration saturating_sum(Duration a, Duration b) { return Duration(after(a.count(), b)); }

}  // namespace weir::inline base
