#include "weir/serde.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "base/binary.hpp"

namespace weir {

void detail::append_big_endian(std::uint64_t value, std::size_t width, Bytes& out) {
  while (width-- > 0) out.push_back(static_cast<char>(value >> (8 * width)));
}

std::uint64_t detail::parse_big_endian(BytesView bytes, std::size_t width) {
  if (bytes.size() != width) {
    throw SerdeError(
        fmt::format("a number of {} bytes was expected, but there are {}", width, bytes.size()));
  }
  std::uint64_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<std::uint8_t>(byte);
  return value;
}

void detail::throw_unexpected_null(Part part) {
  throw Error(
      fmt::format("the {0} is null, and the function's parameter cannot hold that. Declare the "
                  "stream's {0} as a std::optional",
                  part == Part::key ? "key" : "value"));
}

Serde<std::string> DefaultSerde<std::string>::get() {
  return {[](const std::string& value, Bytes& out) { out += value; },
          [](BytesView bytes) { return std::string(bytes); },
          {.encoding = Encoding::string}};
}

Serde<double> DefaultSerde<double>::get() {
  // Java writes every NaN alike, which keeps a NaN key in one partition.
  constexpr std::uint64_t canonical_nan = 0x7ff8000000000000;
  return {[](const double& value, Bytes& out) {
            put_int(out, std::isnan(value) ? canonical_nan : std::bit_cast<std::uint64_t>(value));
          },
          [](BytesView bytes) { return std::bit_cast<double>(detail::parse_big_endian(bytes, 8)); },
          {.encoding = Encoding::float64}};
}

Serde<std::vector<std::byte>> DefaultSerde<std::vector<std::byte>>::get() {
  return {[](const std::vector<std::byte>& value, Bytes& out) {
            out.append(reinterpret_cast<const char*>(value.data()), value.size());
          },
          [](BytesView bytes) {
            const auto* first = reinterpret_cast<const std::byte*>(bytes.data());
            return std::vector<std::byte>(first, first + bytes.size());
          }};
}

std::int32_t partition_for(BytesView key, std::int32_t partitions) {
  if (partitions < 1) throw Error("partition_for needs at least one partition");
  constexpr std::uint32_t seed = 0x9747b28c;
  constexpr std::uint32_t multiplier = 0x5bd1e995;
  const auto word_of = [](BytesView bytes) {
    return static_cast<std::uint32_t>(read_little_endian(bytes));
  };

  std::uint32_t hash = seed ^ static_cast<std::uint32_t>(key.size());
  for (; key.size() >= 4; key.remove_prefix(4)) {
    const std::uint32_t block = word_of(key.substr(0, 4)) * multiplier;
    hash = (hash * multiplier) ^ ((block ^ block >> 24) * multiplier);
  }
  if (!key.empty()) hash = (hash ^ word_of(key)) * multiplier;
  hash = (hash ^ hash >> 13) * multiplier;
  hash ^= hash >> 15;
  return static_cast<std::int32_t>(hash & 0x7fffffff) % partitions;
}

}  // namespace weir
