#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>

#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/byte_arena.hpp"
#include "base/chunked_vector.hpp"
#include "state/row_arena.hpp"
#include "state/row_version.hpp"

namespace weir::state {

// The rows of one store that are in memory, each with up to three versions of its value. A row is
// *unsaved* from the commit that changes it until the next checkpoint.
//
// One thread at a time owns the table. Others may call copy_committed() and unsaved_in_order(), one
// at a time, and while the owner calls anything but the methods at the end.
class RowTable {
 public:
  struct Key {
    explicit Key(BytesView key)
        : bytes(key), hash(static_cast<std::uint32_t>(absl::Hash<BytesView>()(key))) {}

    BytesView bytes;
    std::uint32_t hash;
  };

  struct Value {
    std::optional<BytesView> bytes() const {
      return presence == Presence::present ? std::optional(BytesView(data, size)) : std::nullopt;
    }

    const char* data = nullptr;
    std::uint32_t size = 0;
    Presence presence = Presence::unknown;
  };

  // What has been written to a row since the last commit. An unknown value is none.
  struct Change {
    TableRow* row = nullptr;
    Value flushed;
    Value cached;
    // A longer cached value needs new bytes.
    std::uint32_t cached_capacity = 0;
    // The row's place in the record cache.
    std::uint32_t cache_entry = TableRow::none;
  };

  struct ByKey {
    using is_transparent = void;
    static BytesView key(const TableRow* row) { return row->key(); }
    static BytesView key(BytesView given) { return given; }
    bool operator()(const auto& a, const auto& b) const { return key(a) < key(b); }
  };
  using Order = absl::btree_set<TableRow*, ByKey>;

  std::size_t size() const { return index_.size(); }
  // About what the rows take. The same with every standard library.
  std::size_t bytes() const;

  TableRow* find(const Key& key) const;
  // Has the processor fetch what find() will read first.
  void prefetch(const Key& key) const { index_.prefetch(key); }
  // `key` must be new. `committed` is the database's value.
  TableRow& add(const Key& key, Value committed, std::size_t value_capacity);
  Value value_of(const TableRow& row, Version version) const {
    if (version != Version::committed && row.change != TableRow::none) {
      const Change& change = changes_[row.change];
      if (version == Version::cached && change.cached.presence != Presence::unknown)
        return change.cached;
      if (change.flushed.presence != Presence::unknown) return change.flushed;
    }
    return {row.bytes() + row.key_size, row.value_size, row.committed};
  }

  Change& change_of(TableRow& row);
  // The value is `head`, then `tail`; null erases the row. A flushed value's bytes last until the
  // commit, so the changelog can refer to them.
  Value put(TableRow& row, Version version, BytesView head, std::optional<BytesView> tail);
  // For other bytes that are to last until the commit.
  ByteArena& uncommitted_arena() { return uncommitted_; }
  bool has_changes() const { return !changes_.empty(); }
  std::size_t uncommitted_bytes() const { return change_bytes_ + uncommitted_.bytes(); }
  void roll_back();

  // Most stores are never scanned, so rows are put in order only on request. Without `with_new`, it
  // lacks the rows that were added since the last call, and iterators stay valid.
  const Order& in_order(bool with_new);

  Presence copy_committed(const Key& key, Bytes& value) const;
  const Order& unsaved_in_order();

  // No row may be left in the record cache.
  void commit();
  // These need a table with no changes.
  std::size_t unsaved_count() const { return unsaved_.size() - unsaved_gaps_; }
  // Visits the unsaved rows, which are saved from then on.
  void save(absl::FunctionRef<void(const TableRow&)> visit);
  // From `from` up to, but not including, `to`.
  void remove_range(BytesView from, BytesView to);
  // Removes the oldest rows, which must be saved, until it is within both limits.
  void evict(std::size_t most_bytes, std::size_t most_rows,
             absl::FunctionRef<void(const TableRow&)> visit);
  void clear();

 private:
  struct ByHash {
    using is_transparent = void;
    std::size_t operator()(const TableRow* row) const { return absl::HashOf(row->hash); }
    std::size_t operator()(const Key& key) const { return absl::HashOf(key.hash); }
    bool operator()(const TableRow* a, const TableRow* b) const { return a == b; }
    bool operator()(const TableRow* row, const Key& key) const { return row->key() == key.bytes; }
    bool operator()(const Key& key, const TableRow* row) const { return row->key() == key.bytes; }
  };

  void apply(const Change& change);
  void mark_unsaved(TableRow& row);
  // Copies the row, and its value if that fits, to the arena's end.
  TableRow& move(TableRow& row, std::size_t value_capacity);
  void remove(TableRow& row);
  void forget_changes();
  void compact();

  RowArena arena_;
  // Never iterate it: its order differs between processes.
  absl::flat_hash_set<TableRow*, ByHash, ByHash> index_;
  // Held by other threads to read the index, and by the owner to change it beside them.
  mutable std::mutex index_mutex_;
  Order order_;

  ChunkedVector<Change> changes_;
  ByteArena uncommitted_;
  std::size_t change_bytes_ = 0;

  // Null where a row has been removed.
  std::vector<TableRow*> unsaved_;
  std::size_t unsaved_gaps_ = 0;
  // Has the first `unsaved_ordered_` of them.
  Order unsaved_order_;
  std::size_t unsaved_ordered_ = 0;
};

}  // namespace weir::state
