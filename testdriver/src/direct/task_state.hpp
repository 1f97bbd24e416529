#pragma once

#include <memory>
#include <vector>

#include "direct/surroundings.hpp"
#include "shared/store_registry.hpp"
#include "task/task.hpp"

namespace weir::direct {

// What a task of a direct run has committed, apart from its offsets: its stores and its times. This
// is the only part of a direct run that knows how stores are committed and restored.
//
// A commit writes only the changelogs. The database follows now and then, and is otherwise brought
// up to date when a query or a new task needs it.
class TaskState {
 public:
  TaskState(TaskId id, Surroundings& around, const shared::TaskStores& published);

  // A task with all that is committed, which has not started.
  std::unique_ptr<task::Task> open();
  // After Task::prepare_commit(), and before the transaction ends.
  void commit(task::Task& task);
  // Writes a task with no uncommitted work to the database, for queries and metrics.
  void checkpoint(task::Task& task);
  // Drops the task's uncommitted work.
  void close(std::unique_ptr<task::Task> task);
  metrics::TaskMetrics& metrics() const { return metrics_; }

 private:
  struct Changelog {
    StoreId store = 0;
    // The first record that the database lacks.
    TopicLog::Reader unsaved;
  };

  std::vector<state::OffsetMetadata> metadata_of(task::Task& task) const;
  void restore(Changelog& changelog);

  TaskId id_;
  Surroundings& around_;
  const shared::TaskStores& published_;
  metrics::TaskMetrics& metrics_;
  std::unique_ptr<Database> database_;
  std::vector<Changelog> changelogs_;
  // By input, at the last commit.
  std::vector<Timestamp> partition_times_;
  // By input, when the last task was closed.
  std::vector<state::OffsetMetadata> metadata_;
  // Since then.
  bool has_committed_ = false;
};

}  // namespace weir::direct
