#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/record.hpp"
#include "metrics/counters.hpp"
#include "ports/observer.hpp"
#include "state/committed_values.hpp"
#include "state/local_store.hpp"
#include "state/record_cache.hpp"
#include "topology/graph.hpp"

namespace weir::state {

class StoreSet;

// A store's place in its task.
struct StoreContext {
  StoreSet& set;
  StoreId id;
  const StoreSpec& spec;
  Database& database;
  metrics::StoreMetrics& metrics;
};

// One task's copy of a store, as its task sees it. Each write goes two ways, and both wait for the
// commit: to the changelog, and then to the local disk.
class StateStore {
 public:
  explicit StateStore(const StoreContext& context)
      : context_(context), local_(context.database, context.spec.name, context.spec.sizes) {}
  virtual ~StateStore() = default;
  StateStore(const StateStore&) = delete;
  StateStore& operator=(const StateStore&) = delete;

  StoreId id() const { return context_.id; }
  const StoreSpec& spec() const { return context_.spec; }
  Database& database() const { return context_.database; }
  metrics::StoreMetrics& metrics() const { return context_.metrics; }

  // Says how the local bytes are arranged. Local data of another layout is rebuilt.
  virtual std::string layout() const = 0;
  // Applies a changelog record, whose key is not null.
  virtual void restore(const RecordView& record) = 0;
  // Restoring is over.
  virtual void start() {}

  virtual void flush_cache() {}
  // No store of the task has an update left in its cache.
  virtual void on_all_caches_flushed() {}
  virtual void shrink_cache() {}
  // Whether the store has more to log, even without input.
  virtual bool wants_commit() const { return false; }
  // The last chance to log() before a commit.
  virtual void prepare_commit() {}
  // Throws if the changelog would refuse the write, so call it before changing anything. The
  // changelog record has `more_bytes` besides those of `record`.
  void require_loggable(const RecordView& record, std::size_t more_bytes = 0) const;

  // The changelog records since the last call. One with no timestamp gets the wall clock's.
  std::vector<Record> take_changelog();
  // Only for writes that are committed.
  virtual void drain_into(WriteBatch& batch) { local_.drain_into(batch); }
  Mutation erase_all() const { return local_.erase_all(); }
  virtual std::size_t uncommitted_bytes() const {
    return changelog_bytes_ + local_.pending_bytes();
  }

  // The unexpired entries that have left the cache, under the table's serialized keys.
  virtual std::vector<Record> entries() const = 0;
  // The time that a window store's retention counts back from.
  virtual Timestamp time() const { return no_timestamp; }
  // Writes move time() no further than `limit`.
  virtual void limit_time(Timestamp /*limit*/) {}

 protected:
  const StoreContext& context() const { return context_; }
  LocalStore& local() { return local_; }
  const LocalStore& local() const { return local_; }
  void log(Record record);

 private:
  StoreContext context_;
  LocalStore local_;
  std::vector<Record> changelog_;
  std::size_t changelog_bytes_ = 0;
};

// One task's stores, with the values that are committed beside them.
class StoreSet {
  CacheBudget no_cache_;
  StoreObserver nobody_;

 public:
  // For stores that are only restored or read: nothing is cached, observed or checked.
  explicit StoreSet(TaskId id) : task(id), cache_budget(no_cache_), observer(nobody_) {}
  StoreSet(TaskId id, CacheBudget& budget, StoreObserver& writes)
      : task(id), cache_budget(budget), observer(writes) {}

  const TaskId task;
  CacheBudget& cache_budget;
  StoreObserver& observer;
  // If set, throws when the store's changelog would refuse a record of that size and timestamp.
  std::function<void(StoreId, std::size_t, Timestamp)> check_changelog;
  CommittedValues committed;
  // In the order of the graph.
  std::vector<std::unique_ptr<StateStore>> stores;
};

}  // namespace weir::state
