#pragma once

#include <memory>
#include <span>
#include <vector>

#include "operators/operator.hpp"
#include "state/state_store.hpp"

namespace weir::task {

// Where one task's stores keep their data, and count.
struct StoreHome {
  // May be null if the sub-topology has no persistent store.
  Database* disk;
  Database& memory;
  metrics::TaskMetrics& metrics;
};

using Stores = std::vector<std::unique_ptr<state::StateStore>>;

using ChangelogCheck = std::function<void(TopicId, std::size_t, Timestamp)>;

// In the order of the graph.
Stores make_stores(TaskId task, const Layout& layout, const StoreHome& home,
                   state::CommittedValues& committed, state::CacheBudget& cache_budget,
                   Observer& observer, const ChangelogCheck& check = {});

// One copy of a sub-topology's operators and stores, wired together.
class Pipeline {
 public:
  struct Context {
    const Layout& layout;
    StoreHome home;
    state::CacheBudget& cache_budget;
    operators::Outbox& outbox;
    Observer& observer;
    operators::Outside& outside;
  };

  Pipeline(TaskId id, const Context& environment, state::CommittedValues& committed);

  std::span<const std::unique_ptr<state::StateStore>> stores() const { return stores_; }
  operators::Operator& node(NodeId id) const { return *shared_.nodes[id]; }
  operators::TaskState& shared() { return shared_; }

  // After the stores are restored.
  void start();

 private:
  operators::TaskState shared_;
  Stores stores_;
  std::vector<std::unique_ptr<operators::Operator>> operators_;
};

}  // namespace weir::task
