#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/record.hpp"

namespace weir::inline base {

// The input record that a result stems from.
struct Origin {
  std::string_view topic;
  std::int32_t partition = -1;
  Offset offset = -1;
  std::span<const Header> headers;
  // The record only triggered the result, as by closing its window, and is not part of it.
  bool only_released = false;
};

}  // namespace weir::inline base
