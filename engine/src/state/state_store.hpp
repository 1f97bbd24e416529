#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <ranges>
#include <string>
#include <vector>

#include "base/chunked_vector.hpp"
#include "base/record.hpp"
#include "metrics/counters.hpp"
#include "ports/observer.hpp"
#include "state/committed_values.hpp"
#include "state/local_state.hpp"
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
  LocalState& state;
  metrics::StoreMetrics& metrics;
  Access access = Access::write;
};

// One task's copy of a store, as its task sees it. Each write goes to the changelog at the commit,
// and to the local disk at a checkpoint after that.
class StateStore {
 public:
  explicit StateStore(const StoreContext& context, const KeyShape& shape = {})
      : context_(context),
        local_(context.state.data_of(context.spec, shape), context.access, context.spec.sizes) {}
  virtual ~StateStore() = default;
  StateStore(const StateStore&) = delete;
  StateStore& operator=(const StateStore&) = delete;

  StoreId id() const { return context_.id; }
  const StoreSpec& spec() const { return context_.spec; }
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
  // Whether the store has more to log, even without input.
  virtual bool wants_commit() const { return false; }
  // The last chance to log() before a commit.
  virtual void prepare_commit() {}
  // Throws if the changelog would refuse the write, so call it before changing anything. The
  // changelog record has `more_bytes` besides those of `record`.
  void require_loggable(const RecordView& record, std::size_t more_bytes = 0) const;

  // The records logged since the last commit. One with no timestamp gets the wall clock's.
  auto changelog() const {
    return changelog_.items() | std::views::transform(&PackedRecordView::view);
  }
  // All writes so far are committed in the log. No reader may be at work during these two.
  virtual void commit();
  // With nothing uncommitted. The rows on disk go once `batch` is written.
  void erase_all(WriteBatch& batch) { local_.erase_all(batch); }
  virtual std::size_t uncommitted_bytes() const;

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
  void log(const RecordView& record);
  // Like log(), for a record whose key and value last until the commit.
  void log_in_place(const RecordView& record);

 private:
  StoreContext context_;
  LocalStore local_;
  ChunkedVector<PackedRecordView> changelog_;
  ChunkedVector<Headers> logged_headers_;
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
