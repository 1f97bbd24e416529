#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <utility>
#include <vector>

#include "weir/types.hpp"

namespace weir::inline base {

// The hashCode() of a Java String of ASCII, and of Kafka's Bytes.
inline std::uint32_t java_string_hash(BytesView text, std::uint32_t hash = 0) {
  for (const char byte : text)
    hash = (31 * hash) + static_cast<std::uint32_t>(static_cast<std::int8_t>(byte));
  return hash;
}
inline std::uint32_t java_bytes_hash(BytesView bytes) { return java_string_hash(bytes, 1); }

// The order in which a Java HashSet gives its items back, for what Kafka Streams writes from one.
// Java's can differ once nine items share a bucket.
class JavaHashOrder {
 public:
  // `items` are distinct, and in the order of insertion. As in a set that is cleared and filled
  // again, the table stays as large as it has ever been.
  template <class Item, class Hash>
  void arrange(std::vector<Item>& items, const Hash& hash_of) {
    while (items.size() > buckets_ / 4 * 3) buckets_ *= 2;
    std::vector<std::pair<std::size_t, Item>> placed;
    placed.reserve(items.size());
    for (Item& item : items) {
      const std::uint32_t hash = hash_of(item);
      placed.emplace_back((hash ^ hash >> 16) & (buckets_ - 1), std::move(item));
    }
    std::ranges::stable_sort(placed, {}, [](const auto& each) { return each.first; });
    std::ranges::move(placed | std::views::values, items.begin());
  }

 private:
  std::size_t buckets_ = 16;
};

}  // namespace weir::inline base
