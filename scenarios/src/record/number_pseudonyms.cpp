#include "record/number_pseudonyms.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/binary.hpp"
#include "base/siphash.hpp"
#include "document/json_text.hpp"
#include "weir/detail/number_text.hpp"

namespace weir::record {
namespace {

using HashKey = std::array<std::uint64_t, 2>;

// A Feistel network, repeated until the result has 31 bits again. Hashes of so few bits would
// collide among some 50,000 ids.
std::uint32_t permuted(std::uint32_t number, const HashKey& key) {
  constexpr std::uint32_t rounds = 10;
  do {
    for (std::uint32_t round = 0; round < rounds; ++round) {
      const std::uint32_t low = number & 0xffff;
      Bytes block;
      put_int(block, (round << 16) | low);
      number = (low << 16) | ((number >> 16) ^ (siphash(key, block) & 0xffff));
    }
  } while (number >> 31 != 0);
  return number;
}

}  // namespace

nlohmann::json number_pseudonym(const nlohmann::json& number, BytesView secret) {
  const HashKey key{siphash({1, 0}, secret), siphash({1, 1}, secret)};
  const std::string text = document::text_keeping_digits(number);
  if (number.is_number()) {
    const auto value = number.get<double>();
    if (std::trunc(value) == value && value >= -0x1p31 && value < 0x1p31) {
      const auto whole = static_cast<std::int64_t>(value);
      const std::int64_t other =
          permuted(static_cast<std::uint32_t>(whole < 0 ? ~whole : whole), key);
      return whole < 0 ? ~other : other;
    }
  }
  const std::uint64_t hash = siphash({key[0], key[1] + 1}, text);
  const bool is_whole = number.is_number_float()
                            ? std::trunc(number.get<double>()) == number.get<double>()
                            : detail::is_whole_text(text);
  if (is_whole) return (hash >> 12) | (std::uint64_t{1} << 52);
  // Small enough that a float keeps a fraction.
  return static_cast<double>((hash >> 12) | 1) / 0x1p36;
}

}  // namespace weir::record
