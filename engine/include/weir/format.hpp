// What a serde's bytes look like, so that tools can show them as JSON and write them from JSON.
#pragma once

#include <cstdint>
#include <vector>

#include "weir/types.hpp"

namespace weir {

enum class Encoding : std::uint8_t { string, json, int32, int64, float64, base64 };

// Stands for the size of a session, whose key ends in its end and then its start.
constexpr Duration variable_size{-1};

struct Format {
  Encoding encoding = Encoding::base64;
  // A windowed key is its inner key, then the start of each of these windows, innermost first.
  std::vector<Duration> window_sizes;

  bool operator==(const Format&) const = default;
};

}  // namespace weir
