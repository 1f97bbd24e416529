// Big-endian integers and length-prefixed byte strings, as Kafka Streams writes them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "weir/errors.hpp"
#include "weir/types.hpp"

namespace weir::inline base {

// An integer's bytes, with no allocation.
template <class Int>
class BigEndian {
 public:
  explicit BigEndian(Int value) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < sizeof(Int); ++i)
      bytes_[sizeof(Int) - 1 - i] = static_cast<char>(static_cast<std::uint64_t>(value) >> (8 * i));
  }
  BytesView view() const { return {bytes_.data(), bytes_.size()}; }

 private:
  std::array<char, sizeof(Int)> bytes_{};
};

template <class Int>
void put_int(Bytes& out, Int value) {
  out += BigEndian<Int>(value).view();
}

template <class Int>
Bytes big_endian(Int value) {
  Bytes bytes;
  put_int(bytes, value);
  return bytes;
}

// Reads up to eight bytes, as hash functions do.
constexpr std::uint64_t read_little_endian(BytesView bytes) {
  std::uint64_t word = 0;
  for (std::size_t i = bytes.size(); i-- > 0;)
    word = word << 8 | static_cast<std::uint8_t>(bytes[i]);
  return word;
}

// An i32 length, -1 for null, then the bytes.
inline void put_blob(Bytes& out, std::optional<BytesView> blob) {
  put_int<std::int32_t>(out, blob ? static_cast<std::int32_t>(blob->size()) : -1);
  if (blob) out += *blob;
}

// Throws SerdeError when the bytes run out.
class BinaryReader {
 public:
  explicit BinaryReader(BytesView bytes) : rest_(bytes) {}

  BytesView take(std::size_t count) {
    if (count > rest_.size()) throw SerdeError("the bytes end too soon");
    const BytesView taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <class Int>
  Int get() {
    std::uint64_t value = 0;
    const BytesView bytes = take(sizeof(Int));
#pragma GCC unroll 8
    for (std::size_t i = 0; i < sizeof(Int); ++i)
      value = value << 8 | static_cast<std::uint8_t>(bytes[i]);
    return static_cast<Int>(value);
  }

  std::optional<BytesView> blob() { return blob_of_length(get<std::int32_t>()); }

  std::optional<BytesView> blob_of_length(std::int32_t length) {
    if (length == -1) return std::nullopt;
    if (length < 0) throw SerdeError("a length is negative");
    return take(static_cast<std::size_t>(length));
  }

  BytesView rest() const { return rest_; }

 private:
  BytesView rest_;
};

}  // namespace weir::inline base
