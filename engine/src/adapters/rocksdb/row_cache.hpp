#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "weir/types.hpp"

namespace weir::rocks {

// Copies of a database's rows. A lookup here takes a few reads of memory; one in RocksDB takes
// dozens, even if it needs no disk.
//
// Rows lie end to end in blocks, so each costs some 25 bytes beyond its own. When the cache is
// full, the oldest block goes.
class RowCache {
 public:
  // `charge` is told by how much bytes() has changed.
  explicit RowCache(std::function<void(std::ptrdiff_t)> charge) : charge_(std::move(charge)) {}

  // The result is valid until the next change.
  std::optional<BytesView> find(BytesView key) const;
  // Replaces the key's row. A key that has none gets one only if `admit`.
  void put(BytesView key, BytesView value, bool admit);
  void erase(BytesView key);
  // From `from` up to, but not including, `to`. It reads every row.
  void erase_range(BytesView from, BytesView to);
  void clear();

  // The limit starts at 0.
  void limit_to(std::size_t bytes);
  std::size_t bytes() const;

 private:
  struct Block {
    std::vector<char> bytes;
    std::size_t live_rows = 0;
  };
  // A row's position, in 8-byte words through all blocks ever made. It wraps around.
  using Place = std::uint32_t;

  // The index keeps each key's hash, so that growing it reads no row.
  struct Entry {
    std::uint32_t hash = 0;
    Place place = 0;
  };
  struct Probe {
    std::uint32_t hash = 0;
    BytesView key;
    const RowCache& cache;
  };
  struct ByHash {
    using is_transparent = void;
    std::size_t operator()(const auto& a) const { return absl::Hash<std::uint32_t>()(a.hash); }
    bool operator()(Entry a, Entry b) const { return a.place == b.place; }
    bool operator()(Entry entry, const Probe& probe) const;
  };

  std::size_t index_bytes() const { return index_.capacity() * (sizeof(Entry) + 1); }
  std::size_t block_of(Place place) const;
  const char* address_of(Place place) const;
  char* address_of(Place place);
  const Place* place_of(BytesView key, std::uint32_t hash) const;
  void add(BytesView key, BytesView value, std::uint32_t hash);
  void remove(Place place, std::uint32_t hash);
  void remove_from(std::size_t block, const std::function<bool(BytesView key)>& chosen);
  void evict();

  std::function<void(std::ptrdiff_t)> charge_;
  std::size_t charged_ = 0;
  std::size_t limit_ = 0;
  // A block with no live row has freed its bytes.
  std::deque<Block> blocks_;
  std::size_t blocks_with_bytes_ = 0;
  Place first_place_ = 0;
  absl::flat_hash_set<Entry, ByHash, ByHash> index_;
};

}  // namespace weir::rocks
