#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "base/hash_index.hpp"

namespace weir::rocks {

// Copies of a database's rows. A lookup here takes two reads of memory; one in RocksDB takes
// dozens, even if it needs no disk.
//
// Rows lie end to end in blocks, so each costs some 25 bytes beyond its own. When the cache is
// full, the oldest block goes.
class RowCache {
 public:
  // `charge` is told by how much bytes() has changed.
  explicit RowCache(std::function<void(std::ptrdiff_t)> charge) : charge_(std::move(charge)) {}

  // It lasts until the next change.
  std::optional<BytesView> find(BytesView key) const;
  // Replaces the key's row. A key that has none gets one only if `admit`.
  void put(BytesView key, BytesView value, bool admit);
  void erase(BytesView key);
  // From `from` up to, but not including, `to`. It reads every row.
  void erase_range(BytesView from, BytesView to);
  void clear();

  // It starts at 0.
  void limit_to(std::size_t bytes);
  std::size_t bytes() const;

 private:
  struct Block {
    std::vector<char> bytes;
    std::size_t live_rows = 0;
  };
  // Counts words through all the blocks that there have been, and wraps around.
  using Place = std::uint32_t;

  std::size_t block_of(Place place) const;
  const char* address_of(Place place) const;
  char* address_of(Place place);
  const Place* place_of(BytesView key, std::uint32_t hash) const;
  void add(BytesView key, BytesView value, std::uint32_t hash);
  void remove(Place place, std::uint32_t hash);
  void remove_from(std::size_t block, const std::function<bool(BytesView key)>& chosen);
  void settle();

  std::function<void(std::ptrdiff_t)> charge_;
  std::size_t charged_ = 0;
  std::size_t limit_ = 0;
  // One with no live row has no bytes.
  std::deque<Block> blocks_;
  std::size_t blocks_with_bytes_ = 0;
  Place first_place_ = 0;
  HashIndex<Place> index_;
};

}  // namespace weir::rocks
