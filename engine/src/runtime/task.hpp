#pragma once

#include <memory>
#include <span>
#include <vector>

#include "operators/operator.hpp"
#include "operators/source.hpp"
#include "runtime/advance_tracker.hpp"
#include "state/state_store.hpp"

namespace weir {

// One partition's copy of a sub-topology: its operators and stores. It does nothing by itself and
// knows no clock or broker, so its results depend only on the calls that it gets.
class Task {
 public:
  struct Surroundings {
    const Layout& layout;
    // May be null if the sub-topology has no store.
    Database* database;
    CacheBudget& cache_budget;
    Outbox& outbox;
    Observer& observer;
  };

  Task(TaskId id, const Surroundings& surroundings);

  TaskId id() const { return id_; }
  // Source nodes. The methods below name an input by its place in this list.
  const std::vector<NodeId>& inputs() const { return inputs_; }
  // In the order of the graph.
  std::span<const std::unique_ptr<StateStore>> stores() const { return stores_; }

  // Before restoring: the committed metadata of each input.
  void load(std::span<const OffsetMetadata> metadata);
  // After restoring.
  void start();

  void consume(std::size_t input, const RecordView& record);
  // An advance from the control topic, for a task that has external inputs.
  void request_advance(Timestamp time);
  // Where the task stands in that topic; it is committed like an input's offset.
  Offset& next_advance() { return next_advance_; }

  void flush_caches();
  void shrink_caches();
  // After this, all the work so far is in the outbox and in the stores' changelogs.
  void prepare_commit();
  OffsetMetadata metadata(std::size_t input) const;
  std::size_t uncommitted_bytes() const;

 private:
  struct Input {
    Source* source = nullptr;
    Timestamp partition_time = no_timestamp;
    // Only for a repartition topic.
    std::unique_ptr<AdvanceTracker> markers;
  };

  void build_operators(const Surroundings& surroundings);
  void advance(AdvanceTracker& tracker, std::size_t sender, Timestamp time);
  // By NodeId, the least time that the node's inputs have been advanced to.
  std::vector<Timestamp> advanced_times() const;

  TaskId id_;
  const Layout& layout_;
  Observer& observer_;
  std::vector<NodeId> inputs_;
  CommittedValues committed_;
  Offset& next_advance_;
  // For all external inputs.
  AdvanceTracker requested_;
  std::vector<Operator*> by_node_;
  std::vector<std::unique_ptr<StateStore>> stores_;
  // In the order of the graph.
  std::vector<std::unique_ptr<Operator>> operators_;
  std::vector<Input> input_states_;
};

}  // namespace weir
