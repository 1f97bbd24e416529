#pragma once

#include <memory>
#include <span>
#include <vector>

#include "operators/operator.hpp"
#include "state/state_store.hpp"

namespace weir {

// One copy of a sub-topology's operators and stores, wired together.
class Pipeline {
 public:
  struct Surroundings {
    const Layout& layout;
    // May be null if the sub-topology has no persistent store.
    Database* database;
    CacheBudget& cache_budget;
    Outbox& outbox;
    Observer& observer;
    Outside& outside;
    bool skips_undecodable;
  };

  Pipeline(TaskId id, const Surroundings& surroundings, CommittedValues& committed);

  // In the order of the graph.
  std::span<const std::unique_ptr<StateStore>> stores() const { return stores_; }
  Operator& node(NodeId id) const { return *shared_.nodes[id]; }
  TaskState& shared() { return shared_; }

  // After the stores are restored.
  void start();

 private:
  TaskState shared_;
  std::unique_ptr<Database> memory_;
  std::vector<std::unique_ptr<StateStore>> stores_;
  std::vector<std::unique_ptr<Operator>> operators_;
};

}  // namespace weir
