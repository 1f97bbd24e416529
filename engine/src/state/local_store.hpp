#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include "config/sizes.hpp"
#include "state/empty_ranges.hpp"
#include "state/pending_writes.hpp"

namespace weir::state {

// One store's share of its task's database. Writes stay in memory until they are drained, after
// their commit, so the disk never holds what the log may yet abort.
class LocalStore {
 public:
  using Visit = std::function<bool(BytesView key, BytesView value)>;

  // Its keys in the database are "<name>\0<key>".
  LocalStore(Database& database, const std::string& name, const config::Sizes& sizes = {});

  const config::Sizes& sizes() const { return sizes_; }

  bool get(BytesView key, Bytes& value);
  // A null value erases the key.
  void put(BytesView key, std::optional<BytesView> value) {
    if (value) empty_.exclude(key);
    pending_.put(key, value);
  }
  // In key order, with the writes in memory.
  void for_each(const std::function<void(BytesView key, BytesView value)>& visit) const;

  // Like for_each(), from `from` up to, but not including, `to`, for as long as `visit` returns
  // true. `visit` must not write. `with_disk` may be false if the database is known to have nothing
  // in the range.
  void scan(BytesView from, std::optional<BytesView> to, const Visit& visit,
            bool with_disk = true) const;
  std::optional<Bytes> first_key(BytesView from, std::optional<BytesView> to) const;

  std::size_t pending_bytes() const { return pending_.bytes(); }
  void drain_into(WriteBatch& batch) { pending_.drain_into(batch); }
  // The store's own key in a write that was drained.
  BytesView key_in(const Mutation& write) const {
    return BytesView(write.key).substr(prefix_.size());
  }
  Mutation erase_range(BytesView from, BytesView to) const;
  Mutation erase_all() const;
  std::uint64_t approximate_bytes() const {
    return database_.approximate_bytes(prefix_, end_of_keys());
  }

 private:
  class Scan;

  Bytes end_of_keys() const;

  Database& database_;
  config::Sizes sizes_;
  Bytes prefix_;
  Bytes scratch_key_;
  PendingWrites pending_;
  mutable EmptyRanges empty_;
};

}  // namespace weir::state
