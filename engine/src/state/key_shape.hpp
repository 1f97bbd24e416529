#pragma once

#include <cstddef>
#include <functional>

#include "weir/types.hpp"

namespace weir::state {

// How a store's local keys fall into sets.
struct KeyShape {
  // Keys that agree in this many first bytes are a segment, and expire together.
  std::size_t segment_bytes = 0;
  // The start of a key, which it shares with the group of rows that one scan reads. If this is not
  // set, each key is a group.
  std::function<BytesView(BytesView key)> group_of;
};

}  // namespace weir::state
