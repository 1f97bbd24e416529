#pragma once

#include <cstdint>

#include "weir/types.hpp"

namespace weir::inline base {

// 64-bit FNV-1a. Unlike std::hash, it is the same in every process and standard library.
class StableHash {
 public:
  void add(BytesView bytes) {
    for (const char byte : bytes) state_ = (state_ ^ static_cast<std::uint8_t>(byte)) * prime;
  }
  // Takes a whole number in one round; the shift lets its high bits reach the low ones.
  void add(std::uint64_t number) {
    state_ = (state_ ^ number) * prime;
    state_ ^= state_ >> 29;
  }
  std::uint64_t value() const { return state_; }

 private:
  static constexpr std::uint64_t prime = 0x100000001b3;
  std::uint64_t state_ = 0xcbf29ce484222325;
};

inline std::uint64_t stable_hash(BytesView bytes) {
  StableHash hash;
  hash.add(bytes);
  return hash.value();
}

}  // namespace weir::inline base
