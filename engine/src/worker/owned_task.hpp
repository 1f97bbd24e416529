#pragma once

#include <vector>

#include "restore/global_stores.hpp"
#include "restore/task_handoff.hpp"
#include "worker/backlog_watch.hpp"
#include "worker/collector.hpp"
#include "worker/input_scheduler.hpp"

namespace weir::worker {

// Work since the last commit rests on records that the log may no longer have.
class InputTruncated : public Error {
 public:
  using Error::Error;
};

// A task that a worker owns, with its inputs and offsets, from its restore to its close. Destroying
// it drops all that is uncommitted.
class OwnedTask {
 public:
  // `restored` must outlive the task.
  OwnedTask(shared::TaskEpoch task_epoch, const restore::RestoredTask& restored,
            TaskResources& worker, const restore::GlobalStores& globals, Collector& collector);
  ~OwnedTask();
  OwnedTask(const OwnedTask&) = delete;
  OwnedTask& operator=(const OwnedTask&) = delete;

  shared::TaskEpoch task_epoch() const { return task_epoch_; }
  task::Task& task() { return task_; }
  const task::Task& task() const { return task_; }
  bool running() const { return running_; }

  // Until a task is ready(), call prepare() instead of the batch methods below.
  bool ready() const { return running() && !inputs_.needs_opening(); }
  Progress prepare(const shared::CoordinatorSnapshot& snapshot);
  // These return false or `nothing` if there was nothing to do.
  bool fire_one(Timestamp due_by);
  InputScheduler::Fed process_one(const shared::Advances& advances);
  void begin_batch() { scheduler_.begin_batch(); }
  bool end_batch();

  // The survey whose result the task needs, or 0.
  SurveyNumber wanted_survey() const;
  bool writes_merged() const { return !merged_sinks_.empty(); }
  Timestamp input_time() const { return scheduler_.time(); }
  TaskInputs& inputs() { return inputs_; }
  std::optional<TaskId> held_back_by() const { return held_back_by_; }

  // By the steady clock: when there will be something to do even if nothing arrives.
  Timestamp deadline() const;
  Timestamp retry_at() const { return retries_.deadline(); }
  // A timer is due, and waits for the backlog.
  bool holds_timers() const { return backlog_.holds_timers(); }
  // A timer, a record or stream time waits for older input.
  bool waits_for_input() const { return holds_timers() || scheduler_.waits(); }
  // The task has a record, and waits out max.task.idle.ms for another input's.
  bool idling() const { return scheduler_.held_until().has_value(); }

  // Records, advances or alarms were processed since the last commit began.
  bool has_uncommitted_work() const { return has_uncommitted_work_; }
  bool needs_commit() const;
  // A commit must not wait for its interval.
  bool commit_requested() { return must_commit_ || task_.commit_requested(); }
  metrics::TaskMetrics& metrics() const { return disk_.home().metrics; }
  // Has the next commit write the offsets again, lest the broker let them expire.
  void renew_offsets() { renew_ = true; }

  // False if none is due. A task that has work to commit leaves it to that commit.
  bool checkpoint_if_due() { return !needs_commit() && disk_.checkpoint_if_due(); }

  // A commit needs no more of such a task than begin_commit() has copied, so it may go on
  // meanwhile.
  bool can_work_ahead() const { return task_.stores().empty() && ready(); }

  // A commit calls these in turn.
  void begin_commit();
  void send_changelogs();
  // Once the changelogs are acknowledged: sends the offsets' copies, and appends the offsets.
  void copy_offsets(std::vector<CommittedOffset>& offsets);
  // True if it has also made a checkpoint, which is one write to the disk.
  bool finish_commit();
  // After a commit: the offsets below which its repartition topics and changelogs can be deleted.
  void add_purgeable(std::map<TopicPartition, Offset>& offsets) const;

 private:
  // An input as it was when the commit began.
  struct CommittingInput {
    Offset next = 0;
    restore::InputPosition position;
    state::OffsetMetadata metadata;
  };

  void start();
  Progress reopen_inputs();
  bool may_process();
  bool watch_backlog();
  void send_watermarks();
  std::vector<Offset> next_offsets() const;
  bool has_moved() const { return next_offsets() != committed_; }

  shared::TaskEpoch task_epoch_;
  TaskResources& worker_;
  const restore::GlobalStores& globals_;
  Collector& collector_;
  const restore::RestoredTask& restored_;
  restore::TaskDisk& disk_;
  restore::ObservedOutside outside_;
  task::Task task_;
  TaskInputs inputs_;
  InputScheduler scheduler_;
  BacklogWatch backlog_;
  shared::Retries retries_;

  bool running_ = false;
  // Nothing is processed until the next commit. After a jump to an input's end, a crash would make
  // it jump again, over records that it should have had.
  bool must_commit_ = false;
  // For each input, where another owner would start.
  std::vector<Offset> committed_;
  // Empty between commits.
  std::vector<CommittingInput> committing_;
  // For each logged store, once the task runs.
  std::map<StoreId, restore::ChangelogExtent> changelogs_;
  // Its sinks of repartitions that are merged by writer.
  std::vector<NodeId> merged_sinks_;
  // By sink: the last watermark that this owner has sent.
  std::map<NodeId, operators::Watermark> watermarks_;
  std::optional<TaskId> held_back_by_;
  bool has_uncommitted_work_ = false;
  bool renew_ = false;
};

}  // namespace weir::worker
