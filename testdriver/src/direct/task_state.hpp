#pragma once

#include <memory>
#include <vector>

#include "direct/surroundings.hpp"
#include "shared/store_registry.hpp"
#include "task/task.hpp"

namespace weir::direct {

// What a task of a direct run has committed, apart from its offsets: its stores and its times. This
// is the only part of a direct run that knows how stores are committed. They stay in memory.
class TaskState {
 public:
  TaskState(TaskId id, Surroundings& around, const shared::TaskStores& published);

  // A task with all that is committed, which has not started.
  std::unique_ptr<task::Task> open();
  // After Task::prepare_commit(), and before the transaction ends.
  void commit(task::Task& task);
  // Shows a task with no uncommitted work to queries and metrics.
  void publish(task::Task& task);
  // Drops the task's uncommitted work.
  void close(std::unique_ptr<task::Task> task);
  metrics::TaskMetrics& metrics() const { return metrics_; }

 private:
  struct Changelog {
    StoreId store = 0;
    // The first record that the metrics do not count.
    TopicLog::Reader uncounted;
  };

  std::vector<state::OffsetMetadata> metadata_of(task::Task& task) const;

  TaskId id_;
  Surroundings& around_;
  const shared::TaskStores& published_;
  metrics::TaskMetrics& metrics_;
  state::LocalState state_;
  std::vector<Changelog> changelogs_;
  // By input, at the last commit.
  std::vector<Timestamp> partition_times_;
  // By input, when the last task was closed.
  std::vector<state::OffsetMetadata> metadata_;
  // Since then.
  bool has_committed_ = false;
};

}  // namespace weir::direct
