#pragma once

#include <memory>
#include <span>

#include "state/state_store.hpp"
#include "state/stores/make_store.hpp"

namespace weir::state {

// One task's copy of a store, opened outside that task: nothing caches, observes or counts it.
class LoneStore {
 public:
  // `metadata` has the task's times, which tell what has expired.
  LoneStore(TaskId task, StoreId id, const StoreSpec& spec, LocalState& state, Access access,
            std::span<const OffsetMetadata> metadata = {})
      : set_(task), store_(make_store({set_, id, spec, state, uncounted_, access})) {
    set_.committed.load(metadata);
  }
  LoneStore(const LoneStore&) = delete;
  LoneStore& operator=(const LoneStore&) = delete;

  StateStore* operator->() const { return store_.get(); }
  StateStore& operator*() const { return *store_; }

 private:
  StoreSet set_;
  metrics::StoreMetrics uncounted_;
  std::unique_ptr<StateStore> store_;
};

}  // namespace weir::state
