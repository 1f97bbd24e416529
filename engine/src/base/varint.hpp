// Zigzag varints, as Kafka and Protobuf write them.
#pragma once

#include "base/binary.hpp"

namespace weir::inline base {

inline void put_varint(Bytes& out, std::int32_t number) {
  auto bits = (static_cast<std::uint32_t>(number) << 1) ^ static_cast<std::uint32_t>(number >> 31);
  for (; bits >= 0x80; bits >>= 7) out += static_cast<char>(bits | 0x80);
  out += static_cast<char>(bits);
}

inline std::int32_t get_varint(BinaryReader& reader) {
  std::uint32_t bits = 0;
  for (int shift = 0; shift < 35; shift += 7) {
    const auto byte = reader.get<std::uint8_t>();
    bits |= (byte & 0x7fU) << shift;
    if (byte < 0x80) return static_cast<std::int32_t>((bits >> 1) ^ (0 - (bits & 1)));
  }
  throw SerdeError("a varint is too long");
}

}  // namespace weir::inline base
