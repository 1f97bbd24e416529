#include "bench/tool/datasets.hpp"

#include <cmath>
#include <stdexcept>

#include "bench/terms.hpp"
#include "bench/tool/auction_site.hpp"

namespace weir::bench {
namespace {

constexpr std::size_t value_bytes = 100;

void append_letters(std::uint64_t seed, std::size_t count, std::string& out) {
  std::uint64_t bits = 0;
  for (std::size_t letter = 0; letter < count; ++letter, bits /= 26) {
    if (letter % 10 == 0) bits = seed = mix(seed);
    out += static_cast<char>('a' + (bits % 26));
  }
}

void set_letters(std::uint64_t seed, std::string& out) {
  out.clear();
  append_letters(seed, value_bytes, out);
}

void set_key(std::int64_t number, std::string& out) {
  out = "key-00000000";
  for (auto digit = out.rbegin(); number > 0; ++digit, number /= 10)
    *digit = static_cast<char>('0' + (number % 10));
}

// Multiplying by a prime that is above any number of keys permutes them.
std::int64_t scattered(std::int64_t index, std::int64_t keys) {
  return index % keys * 2'654'435'761 % keys;
}

}  // namespace

void event(std::int64_t index, std::int64_t keys, Generated& out) {
  const auto seed = static_cast<std::uint64_t>(index);
  set_key(scattered(row_of_event(index, keys), keys), out.key);
  set_letters(seed, out.value);
  const auto disorder = static_cast<std::int64_t>(mix(~seed) % (window_grace.count() / 2));
  out.timestamp = epoch + (index / records_per_millisecond) + disorder;
}

void row(std::int64_t index, std::int64_t keys, Generated& out) {
  set_key(scattered(index, keys), out.key);
  set_letters(~static_cast<std::uint64_t>(index), out.value);
  out.timestamp = epoch - 1;
}

void line(std::int64_t index, std::int64_t keys, Generated& out) {
  set_key(index, out.key);
  out.value.clear();
  for (int word = 0; word < words_per_line; ++word) {
    const std::uint64_t bits = mix(static_cast<std::uint64_t>((index * words_per_line) + word));
    const double fraction = std::ldexp(static_cast<double>(bits >> 11), -53);
    const auto rank = static_cast<std::uint64_t>(std::pow(static_cast<double>(keys), fraction));
    if (word > 0) out.value += ' ';
    append_letters(rank, 5 + (rank % 6), out.value);
  }
  out.timestamp = epoch + (index / records_per_millisecond);
}

// Not in the order in which the rows were written, which would suit a store's blocks and caches.
std::int64_t row_of_event(std::int64_t index, std::int64_t keys) { return scattered(index, keys); }

Dataset dataset_named(std::string_view name) {
  if (name == "events") return event;
  if (name == "rows") return row;
  if (name == "lines") return line;
  if (name == "persons") return person;
  if (name == "auctions") return auction;
  if (name == "bids") return bid;
  throw std::invalid_argument("unknown dataset " + std::string(name));
}

}  // namespace weir::bench
