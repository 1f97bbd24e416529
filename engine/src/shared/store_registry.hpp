#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "base/guarded.hpp"
#include "metrics/counters.hpp"
#include "state/committed_values.hpp"
#include "state/local_state.hpp"
#include "topology/layout.hpp"

namespace weir::shared {

// What other threads may read of one task. Whoever commits, saves or evicts its rows holds the
// lock.
class TaskStores {
 public:
  struct Contents {
    // Null unless the task's state is open here.
    state::LocalState* state = nullptr;
    // The stores have been fully restored at some time, so queries may read them.
    bool readable = false;
    bool standby = false;
    // The task epoch, while the task runs.
    std::optional<std::int64_t> epoch;
    // The times that were committed with the data.
    std::vector<state::OffsetMetadata> metadata;
    // Null until the task was first here.
    std::unique_ptr<metrics::TaskMetrics> metrics;
  };

  Guarded<Contents>::Locked lock() const {
    const std::scoped_lock next_in_line(turnstile_);
    return contents_.lock();
  }

  // The metrics last as long as this object, and need no lock.
  metrics::TaskMetrics& metrics(const Graph& graph) const {
    const auto contents = lock();
    if (!contents->metrics) contents->metrics = std::make_unique<metrics::TaskMetrics>(graph);
    return *contents->metrics;
  }

 private:
  // Makes the lock fair. Otherwise a scan could take it page after page while a commit waits.
  mutable std::mutex turnstile_;
  Guarded<Contents> contents_;
};

// One for each task, and for partition 0 of each global sub-topology.
using StoreRegistry = std::map<TaskId, TaskStores>;

}  // namespace weir::shared
