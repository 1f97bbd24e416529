#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>

#include "ports/storage.hpp"

namespace weir::state {

// Each key's last write since a drain. Most stores are never scanned, so the keys are put in order
// only when someone asks.
class PendingWrites {
  // The containers hold indexes into writes_, and these functors look at the keys behind them.
  struct ByKey {
    using is_transparent = void;
    BytesView key(std::uint32_t write) const { return owner->key_of(write); }
    static BytesView key(BytesView given) { return given; }
    bool operator()(const auto& a, const auto& b) const { return key(a) < key(b); }

    const PendingWrites* owner;
  };
  struct HashOfKey : ByKey {
    std::size_t operator()(const auto& a) const { return absl::Hash<BytesView>()(key(a)); }
  };
  struct SameKey : ByKey {
    bool operator()(const auto& a, const auto& b) const { return key(a) == key(b); }
  };

 public:
  // Indexes of writes in key order. Iterators are valid until the next put().
  using Sorted = std::set<std::uint32_t, ByKey>;

  // `prefix` goes before each key in the database, and must outlive this.
  explicit PendingWrites(BytesView prefix);
  PendingWrites(const PendingWrites&) = delete;
  PendingWrites& operator=(const PendingWrites&) = delete;

  std::optional<std::uint32_t> find(BytesView key) const;
  const Sorted& sorted() const;
  BytesView key_of(std::uint32_t write) const {
    return BytesView(writes_[write].key).substr(prefix_.size());
  }
  // Null for an erasure.
  std::optional<BytesView> value_of(std::uint32_t write) const {
    if (writes_[write].kind == Mutation::Kind::erase) return std::nullopt;
    return writes_[write].operand;
  }

  void put(BytesView key, std::optional<BytesView> value);
  std::size_t bytes() const { return bytes_; }
  // In key order, in which a database takes them fastest.
  void drain_into(WriteBatch& batch);

 private:
  void move_sorted_into(WriteBatch& batch);

  BytesView prefix_;
  WriteBatch writes_;
  // Never iterate it: its order differs between processes.
  absl::flat_hash_set<std::uint32_t, HashOfKey, SameKey> index_;
  // Filled on demand, so it may lack the newest writes.
  mutable Sorted sorted_;
  std::size_t bytes_ = 0;
};

}  // namespace weir::state
