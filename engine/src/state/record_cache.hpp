#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <functional>
#include <list>
#include <optional>

#include "base/origin.hpp"

namespace weir::state {

// What all caches of a worker may hold together. A limit of 0 switches them off.
struct CacheBudget {
  std::size_t limit = 0;
  std::size_t used = 0;

  bool exceeded() const { return used > limit; }
};

// Holds back a store's writes, so that a key that is written often is forwarded and logged once.
class RecordCache {
 public:
  struct Entry {
    Bytes key;
    std::optional<Bytes> value;
    Timestamp timestamp = no_timestamp;
    // The origin's topic lives as long as the task, and its headers refer to the member below.
    Origin origin;
    Headers headers;
    bool dirty = true;
    std::size_t bytes = 0;
  };

  explicit RecordCache(CacheBudget& budget) : budget_(budget) {}
  ~RecordCache();
  RecordCache(const RecordCache&) = delete;
  RecordCache& operator=(const RecordCache&) = delete;

  bool enabled() const { return budget_.limit > 0; }
  const Entry* find(BytesView key) const;
  const std::list<Entry>& dirty() const { return dirty_; }
  void put(BytesView key, std::optional<BytesView> value, Timestamp timestamp,
           const Origin& origin);

  // Passes on the dirty entries in order of last write. In any other order a later record's time
  // could close a window downstream before that window's last update got there.
  void flush(const std::function<void(const Entry&)>& write);
  // Forgets clean entries, oldest first, while the budget is exceeded.
  void shrink();

 private:
  using Entries = std::list<Entry>;

  CacheBudget& budget_;
  // Both are in order of last write.
  Entries dirty_;
  Entries clean_;
  // Its keys are views of the entries' keys. Never iterate it: its order differs between processes.
  absl::flat_hash_map<BytesView, Entries::iterator> index_;
};

}  // namespace weir::state
