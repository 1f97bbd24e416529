// A record's headers inside a stored value: a count, then a blob for each name and each value.
#pragma once

#include <span>

#include "base/binary.hpp"
#include "base/record.hpp"

namespace weir::state {

inline void put_headers(Bytes& out, std::span<const Header> headers) {
  put_int(out, static_cast<std::int32_t>(headers.size()));
  for (const Header& header : headers) {
    put_blob(out, header.name);
    put_blob(out, header.value);
  }
}

inline Headers read_headers(BinaryReader& reader) {
  Headers headers;
  for (auto count = reader.get<std::int32_t>(); count > 0; --count) {
    std::string name(reader.blob().value_or(""));
    headers.push_back({std::move(name), std::optional<Bytes>(reader.blob())});
  }
  return headers;
}

}  // namespace weir::state
