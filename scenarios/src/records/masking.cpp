#include "weir/masking.hpp"

#include <fmt/format.h>

#include <numeric>

#include "base/siphash.hpp"
#include "weir/errors.hpp"
#include "weir/serde.hpp"

namespace weir {

Pseudonyms::Pseudonyms(BytesView secret, const std::vector<std::int32_t>& partition_counts)
    : key_{siphash({0, 0}, secret), siphash({0, 1}, secret)} {
  // Each pseudonym takes about this many tries.
  constexpr std::int64_t most_partitions = 100'000;
  for (const std::int32_t count : partition_counts) {
    // Keys that agree for a multiple of a count agree for that count.
    const std::int64_t common = std::lcm<std::int64_t>(partitions_, count);
    if (common < 1 || common > most_partitions) {
      throw Error(
          fmt::format("pseudonyms cannot keep their partitions, as the topics' numbers of "
                      "partitions have no common multiple up to {}",
                      most_partitions));
    }
    partitions_ = static_cast<std::int32_t>(common);
  }
}

std::string Pseudonyms::operator()(BytesView bytes) const {
  const std::int32_t home = partition_for(bytes, partitions_);
  for (std::uint64_t attempt = 0;; ++attempt) {
    std::string name = fmt::format("{:016x}", siphash({key_[0], key_[1] + attempt}, bytes));
    if (partition_for(name, partitions_) == home) return name;
  }
}

}  // namespace weir
