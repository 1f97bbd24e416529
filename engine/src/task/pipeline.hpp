#pragma once

#include <memory>
#include <span>
#include <vector>

#include "operators/operator.hpp"
#include "state/state_store.hpp"

namespace weir::task {

// Where one task's stores keep their data and their metrics.
struct StoreHome {
  state::LocalState& state;
  metrics::TaskMetrics& metrics;
};

// Fills `set` with the stores of its task.
void open_stores(state::StoreSet& set, const Layout& layout, const StoreHome& home,
                 state::Access access = state::Access::write);

// One copy of a sub-topology's operators and stores, wired together.
class Pipeline {
 public:
  Pipeline(TaskId id, const Layout& layout, const StoreHome& home, state::CacheBudget& cache_budget,
           operators::Outbox& outbox, operators::Outside& outside, TaskObserver& observer);

  std::span<const std::unique_ptr<state::StateStore>> stores() const { return stores_.stores; }
  operators::Operator& node(NodeId id) const { return *context_.nodes[id]; }
  operators::TaskContext& context() { return context_; }

  // After the stores are restored.
  void start();

 private:
  state::StoreSet stores_;
  operators::TaskContext context_;
  std::vector<std::unique_ptr<operators::Operator>> operators_;
};

}  // namespace weir::task
