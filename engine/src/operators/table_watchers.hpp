#pragma once

#include <vector>

#include "operators/operator.hpp"

namespace weir::operators {

// A join that must act at the edges of an update of a table that it looks rows up in.
class TableWatcher {
 public:
  virtual ~TableWatcher() = default;
  // Lookups still find the old row.
  virtual void before_update(const void* key, Timestamp timestamp, const Origin& origin) = 0;
  // All of the table's children have had the update. `key` is the same pointer as before.
  virtual void after_update(const void* /*key*/, const Origin& /*origin*/) {}
};

// The watchers of one table, in the order of the graph.
class TableWatchers {
 public:
  explicit TableWatchers(const StoreSpec& store) : key_(store.key) {}

  void add(TableWatcher& watcher) { watchers_.push_back(&watcher); }

  void before_update(BytesView key, Timestamp timestamp, const Origin& origin) {
    if (watchers_.empty()) return;
    key_.decode(key);
    for (TableWatcher* watcher : watchers_)
      watcher->before_update(key_.slot().get(), timestamp, origin);
  }
  void after_update(const Origin& origin) {
    for (TableWatcher* watcher : watchers_) watcher->after_update(key_.slot().get(), origin);
  }

 private:
  std::vector<TableWatcher*> watchers_;
  Coder key_;
};

}  // namespace weir::operators
