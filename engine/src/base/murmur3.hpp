#pragma once

#include <cstdint>

#include "weir/types.hpp"

namespace weir::inline base {

// MurmurHash3, x64 128-bit: its two words, each big-endian.
Bytes murmur3_128(BytesView bytes, std::uint32_t seed);

}  // namespace weir::inline base
