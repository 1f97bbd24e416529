#pragma once

#include <rocksdb/db.h>

#include <cstddef>
#include <memory>
#include <set>

#include "support/guarded.hpp"

namespace weir::rocks {

// One bound on the memory of any number of databases. Blocks, indexes and filters share one cache,
// and memtables are charged to it, up to half of it. Safe from any thread.
class MemoryBudget {
 public:
  explicit MemoryBudget(std::size_t bytes);

  // For each database that is to be under the budget.
  const rocksdb::Options& options() const { return options_; }
  void add(rocksdb::DB& database) { databases_.lock()->insert(&database); }
  void remove(rocksdb::DB& database) { databases_.lock()->erase(&database); }

  // After a write: waits until the memtables are within their share. RocksDB by itself flushes only
  // a database that is being written, and its stall would wait for ever on the idle ones.
  void push_back();
  std::size_t used() const;

 private:
  std::shared_ptr<rocksdb::Cache> cache_;
  rocksdb::Options options_;
  std::mutex flush_mutex_;
  Guarded<std::set<rocksdb::DB*>> databases_;
};

}  // namespace weir::rocks
