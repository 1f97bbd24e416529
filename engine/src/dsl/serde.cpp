#include "weir/serde.hpp"

#include <fmt/format.h>

#include <bit>
#include <boost/endian/conversion.hpp>
#include <cmath>
#include <ranges>

#include "base/binary.hpp"

namespace weir {

void detail::append_big_endian(std::uint64_t value, std::size_t width, Bytes& out) {
  out += BigEndian(value).view().substr(sizeof value - width);
}

std::uint64_t detail::parse_big_endian(BytesView bytes, std::size_t width) {
  if (bytes.size() != width) {
    throw SerdeError(
        fmt::format("a number of {} bytes was expected, but there are {}", width, bytes.size()));
  }
  if (width == sizeof(std::uint64_t)) return BinaryReader(bytes).get<std::uint64_t>();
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

void detail::require_owning(const CodecPtr& codec, std::string_view holder) {
  if (!codec || !codec->borrows()) return;
  throw TopologyError(fmt::format(
      "{} cannot hold a std::string_view or a std::span, which lasts only for one call.\n"
      "Use std::string or std::vector<std::byte> there.",
      holder));
}

// The serdes of the types that are their own bytes.
struct detail::RawSerdes {
  template <class T>
  static BytesView own_bytes(const T& value) {
    return {reinterpret_cast<const char*>(value.data()), value.size()};
  }

  template <class T>
  static Serde<T> make(Format format = {}) {
    const auto read_into = [](BytesView bytes, T& into) {
      const auto* first = reinterpret_cast<const typename T::value_type*>(bytes.data());
      if constexpr (std::is_same_v<T, std::string>) {
        into.assign(bytes);
      } else if constexpr (std::ranges::borrowed_range<T>) {
        into = T(first, bytes.size());
      } else {
        into.assign(first, first + bytes.size());
      }
    };
    return Serde<T>(
        typename Serde<T>::Functions{
            .write = [](const T& value, Bytes& out) { out += own_bytes(value); },
            .own_bytes = own_bytes<T>,
            .read_into = read_into},
        std::move(format));
  }
};

Serde<std::string> DefaultSerde<std::string>::get() {
  return detail::RawSerdes::make<std::string>({.encoding = Encoding::string});
}

Serde<std::string_view> DefaultSerde<std::string_view>::get() {
  return detail::RawSerdes::make<std::string_view>({.encoding = Encoding::string});
}

Serde<std::span<const std::byte>> DefaultSerde<std::span<const std::byte>>::get() {
  return detail::RawSerdes::make<std::span<const std::byte>>();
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
  return detail::RawSerdes::make<std::vector<std::byte>>();
}

std::int32_t partition_for(BytesView key, std::int32_t partitions) {
  if (partitions < 1) throw Error("partition_for needs at least one partition");
  constexpr std::uint32_t seed = 0x9747b28c;
  constexpr std::uint32_t multiplier = 0x5bd1e995;

  std::uint32_t hash = seed ^ static_cast<std::uint32_t>(key.size());
  for (; key.size() >= 4; key.remove_prefix(4)) {
    const std::uint32_t block =
        boost::endian::load_little_u32(reinterpret_cast<const unsigned char*>(key.data())) *
        multiplier;
    hash = (hash * multiplier) ^ ((block ^ block >> 24) * multiplier);
  }
  if (!key.empty())
    hash = (hash ^ static_cast<std::uint32_t>(read_little_endian(key))) * multiplier;
  hash = (hash ^ hash >> 13) * multiplier;
  hash ^= hash >> 15;
  return static_cast<std::int32_t>((hash & 0x7fffffff) % static_cast<std::uint32_t>(partitions));
}

}  // namespace weir
