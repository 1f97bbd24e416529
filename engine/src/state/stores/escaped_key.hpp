// Escapes a key that is followed by more bytes in a local key. Each 0x00 is written as 0x00 0xff,
// and the key ends in 0x00 0x01, so that one key's entries lie together and keys keep their order.
#pragma once

#include <algorithm>

#include "base/binary.hpp"

namespace weir::state {

constexpr BytesView escaped_zero("\0\xff", 2);
constexpr BytesView end_of_escaped_key("\0\x01", 2);

inline void append_escaped(BytesView key, Bytes& out) {
  for (std::size_t zero = key.find('\0'); zero != BytesView::npos; zero = key.find('\0')) {
    out.append(key.substr(0, zero)).append(escaped_zero);
    key.remove_prefix(zero + 1);
  }
  out += key;
  out += end_of_escaped_key;
}

// The result has room for `spare` more bytes.
inline Bytes read_escaped(BinaryReader& reader, std::size_t spare = 0) {
  Bytes key;
  for (;;) {
    const BytesView plain = reader.take(std::min(reader.rest().find('\0'), reader.rest().size()));
    if (key.empty()) key.reserve(plain.size() + spare);
    key += plain;
    if (reader.rest().starts_with(end_of_escaped_key)) break;
    key += reader.take(reader.rest().starts_with(escaped_zero) ? 2 : 1).front();
  }
  reader.take(end_of_escaped_key.size());
  return key;
}

}  // namespace weir::state
