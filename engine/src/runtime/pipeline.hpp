#pragma once

#include <memory>
#include <span>
#include <vector>

#include "operators/operator.hpp"
#include "state/state_store.hpp"

namespace weir {

// Where one task's stores keep their data, and count.
struct StoreHome {
  // May be null if the sub-topology has no persistent store.
  Database* disk;
  Database& memory;
  TaskTally& tally;
};

using Stores = std::vector<std::unique_ptr<StateStore>>;

using ChangelogCheck = std::function<void(TopicId, std::size_t, Timestamp)>;

// In the order of the graph.
Stores make_stores(TaskId task, const Layout& layout, const StoreHome& home,
                   CommittedValues& committed, CacheBudget& cache_budget, Observer& observer,
                   const ChangelogCheck& check = {});

// One copy of a sub-topology's operators and stores, wired together.
class Pipeline {
 public:
  struct Surroundings {
    const Layout& layout;
    StoreHome home;
    CacheBudget& cache_budget;
    Outbox& outbox;
    Observer& observer;
    Outside& outside;
  };

  Pipeline(TaskId id, const Surroundings& surroundings, CommittedValues& committed);

  std::span<const std::unique_ptr<StateStore>> stores() const { return stores_; }
  Operator& node(NodeId id) const { return *shared_.nodes[id]; }
  TaskState& shared() { return shared_; }

  // After the stores are restored.
  void start();

 private:
  TaskState shared_;
  Stores stores_;
  std::vector<std::unique_ptr<Operator>> operators_;
};

}  // namespace weir
