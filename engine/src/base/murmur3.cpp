#include "base/murmur3.hpp"

#include <bit>

#include "base/binary.hpp"

namespace weir::inline base {
namespace {

constexpr std::uint64_t first_multiplier = 0x87c37b91114253d5;
constexpr std::uint64_t second_multiplier = 0x4cf5ad432745937f;

std::uint64_t avalanche(std::uint64_t word) {
  word = (word ^ word >> 33) * 0xff51afd7ed558ccd;
  word = (word ^ word >> 33) * 0xc4ceb9fe1a85ec53;
  return word ^ word >> 33;
}

}  // namespace

Bytes murmur3_128(BytesView bytes, std::uint32_t seed) {
  const std::uint64_t length = bytes.size();
  const auto take_word = [&bytes] {
    const BytesView word = bytes.substr(0, 8);
    bytes.remove_prefix(word.size());
    return read_little_endian(word);
  };
  std::uint64_t first = seed;
  std::uint64_t second = seed;
  while (!bytes.empty()) {
    const bool whole_block = bytes.size() >= 16;
    first ^= std::rotl(take_word() * first_multiplier, 31) * second_multiplier;
    if (whole_block) first = ((std::rotl(first, 27) + second) * 5) + 0x52dce729;
    second ^= std::rotl(take_word() * second_multiplier, 33) * first_multiplier;
    if (whole_block) second = ((std::rotl(second, 31) + first) * 5) + 0x38495ab5;
  }
  first = (first ^ length) + (second ^ length);
  second = avalanche((second ^ length) + first);
  first = avalanche(first) + second;

  Bytes hash = big_endian(first);
  put_int(hash, second + first);
  return hash;
}

}  // namespace weir::inline base
