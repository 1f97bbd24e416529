#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "base/binary.hpp"

namespace weir::inline base {

// SipHash-2-4, the keyed hash of Aumasson and Bernstein.
constexpr std::uint64_t siphash(std::array<std::uint64_t, 2> key, std::string_view bytes) {
  std::uint64_t a = key[0] ^ 0x736f6d6570736575;
  std::uint64_t b = key[1] ^ 0x646f72616e646f6d;
  std::uint64_t c = key[0] ^ 0x6c7967656e657261;
  std::uint64_t d = key[1] ^ 0x7465646279746573;
  const auto stir = [&](int rounds) {
    for (; rounds > 0; --rounds) {
      a += b;
      c += d;
      b = std::rotl(b, 13) ^ a;
      d = std::rotl(d, 16) ^ c;
      a = std::rotl(a, 32) + d;
      c += b;
      b = std::rotl(b, 17) ^ c;
      d = std::rotl(d, 21) ^ a;
      c = std::rotl(c, 32);
    }
  };
  for (std::size_t start = 0; start <= bytes.size(); start += 8) {
    const std::string_view part = bytes.substr(start, 8);
    const std::uint64_t length = part.size() < 8 ? bytes.size() : 0;
    const std::uint64_t word = length << 56 | read_little_endian(part);
    d ^= word;
    stir(2);
    a ^= word;
  }
  c ^= 0xff;
  stir(4);
  return a ^ b ^ c ^ d;
}

// The example in the appendix of its paper.
static_assert(siphash({0x0706050403020100, 0x0f0e0d0c0b0a0908},
                      {"\0\1\2\3\4\5\6\7\10\11\12\13\14\15\16", 15}) == 0xa129ca6149be45e5);

}  // namespace weir::inline base
