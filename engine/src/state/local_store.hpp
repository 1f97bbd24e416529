#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "ports/storage.hpp"

namespace weir {

// One store's share of its task's database. Writes stay in memory until they are drained, after
// their commit, so the disk never holds what the log may yet abort.
class LocalStore {
 public:
  // Its keys in the database are "<name>\0<key>".
  LocalStore(Database& database, const std::string& name);

  bool get(BytesView key, Bytes& value);
  // A null value erases the key.
  void put(BytesView key, std::optional<BytesView> value);
  // In key order, with the writes in memory.
  void for_each(const std::function<void(BytesView key, BytesView value)>& visit) const;

  // The same from `from` up to, but not including, `to`, for as long as `visit` returns true.
  void scan(BytesView from, std::optional<BytesView> to,
            const std::function<bool(BytesView key, BytesView value)>& visit) const;

  std::size_t pending_bytes() const { return pending_bytes_; }
  void drain_into(WriteBatch& batch);
  Mutation erase_range(BytesView from, BytesView to) const;
  Mutation erase_all() const;
  std::uint64_t approximate_bytes() const {
    return database_.approximate_bytes(prefix_, end_of_keys());
  }

 private:
  Bytes end_of_keys() const;

  Database& database_;
  Bytes prefix_;
  Bytes scratch_key_;
  std::map<Bytes, std::optional<Bytes>, std::less<>> pending_;
  std::size_t pending_bytes_ = 0;
};

}  // namespace weir
