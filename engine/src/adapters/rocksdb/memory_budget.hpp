#pragma once

#include <rocksdb/db.h>

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>

#include "adapters/rocksdb/row_cache.hpp"
#include "base/guarded.hpp"

namespace weir::rocks {

// One bound on the memory of any number of databases. Memtables may take a third, and so may the
// row caches, in equal shares. Blocks, indexes and filters have what those leave. They share the
// limit on open files too. Safe from any thread.
class MemoryBudget {
 public:
  explicit MemoryBudget(std::size_t bytes);

  // The options with which to open a database under this budget.
  rocksdb::Options options() const;
  // Gives the database's row cache, which lasts until remove().
  Guarded<RowCache>& add(rocksdb::DB& database);
  void remove(rocksdb::DB& database);

  // After a write: waits until the memtables are within their share. RocksDB by itself flushes only
  // a database that is being written, and its stall would wait for ever on the idle ones.
  void throttle_writes();
  std::size_t used() const;

 private:
  using Databases = std::map<rocksdb::DB*, Guarded<RowCache>>;

  void share_out_rows(Databases& databases) const;
  void share_out_files(Databases& databases);
  void charge_rows(std::ptrdiff_t bytes);

  const std::size_t bytes_;
  const std::unique_ptr<rocksdb::Env> env_;
  std::atomic<int> open_files_;
  std::shared_ptr<rocksdb::Cache> cache_;
  rocksdb::Options options_;
  Guarded<std::size_t> row_bytes_{0};
  std::mutex flush_mutex_;
  Guarded<Databases> databases_;
};

}  // namespace weir::rocks
