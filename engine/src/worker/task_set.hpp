#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "worker/owned_task.hpp"

namespace weir::worker {

// A worker's tasks: those whose state is on order, and those that are open. The open ones take
// turns, and share one cache budget.
class TaskSet {
 public:
  using Tasks = std::map<TaskId, std::unique_ptr<OwnedTask>>;

  // `actor` is the worker's number among the instance's actors.
  TaskSet(std::size_t actor, TaskResources& worker, restore::TaskHandoff& handoff,
          const restore::GlobalStores& globals)
      : actor_(actor), worker_(worker), handoff_(handoff), globals_(globals) {}
  ~TaskSet() { drop_all(); }
  TaskSet(const TaskSet&) = delete;
  TaskSet& operator=(const TaskSet&) = delete;

  // The open ones.
  const Tasks& all() const { return tasks_; }
  OwnedTask* find(shared::TaskEpoch task_epoch) const;
  bool has(shared::TaskEpoch task_epoch) const;
  bool empty() const { return claims_.empty(); }
  // Grows when a task opens, starts or closes.
  std::uint64_t changes() const { return changes_; }

  void order(shared::TaskEpoch task_epoch, const std::string& worker);
  // These drop whatever is uncommitted.
  void close(TaskId task);
  void drop_all();
  // Like drop_all(), but also closes the databases, so that a damaged one is rebuilt.
  void discard_all();

  // Lets the next task that has something to do open, prepare, or process a batch. A batch ends
  // once its alarms, and then its records, have each had `time_limit`.
  Progress step(const shared::CoordinatorSnapshot& snapshot, Collector& collector,
                Duration time_limit);

  // Like step(), during a commit: only a task that can_work_ahead() gets a batch.
  bool work_ahead(const shared::Advances& advances, const Collector& collector,
                  Duration time_limit);
  bool can_work_ahead() const;
  void note_working_ahead() { work_in_flight_ = uncommitted_work_; }

  // The earliest among the tasks.
  Timestamp deadline() const;
  Timestamp retry_at() const;
  bool want_survey() const;

  // A retriable failure has cost all the work since the last commit. Commits then come after half
  // as much work, and further apart with each that succeeds, or a backlog would never get through.
  void commit_sooner();
  void note_commit();
  // Whether a processor or commit_sooner() asks for a commit now.
  bool commit_requested() const;
  bool need_commit() const;
  std::vector<OwnedTask*> needing_commit() const;
  std::size_t uncommitted_bytes() const;

 private:
  struct Claim {
    shared::TaskEpoch task_epoch;
    restore::TaskHandoff::Ticket ticket = 0;
    // By the steady clock.
    Timestamp ordered_at = 0;
    std::optional<restore::RestoredTask> restored;
    // The task's last batch was full.
    bool has_backlog = false;
    std::int64_t turns_skipped = 0;
  };

  bool open_one(Collector& collector);
  bool take_survey(const std::set<TaskId>& asking);
  Progress take_turn(const shared::CoordinatorSnapshot& snapshot, Collector& collector,
                     Duration time_limit);
  Progress prepare(OwnedTask& task, const shared::CoordinatorSnapshot& snapshot);
  bool lets_others_catch_up(TaskId id);
  Progress process_batch(OwnedTask& task, const shared::Advances& advances,
                         const Collector& collector, Duration time_limit);
  bool has_done_enough() const {
    return work_per_commit_ && uncommitted_work_ >= *work_per_commit_;
  }
  bool checkpoint_one();

  std::size_t actor_;
  TaskResources& worker_;
  restore::TaskHandoff& handoff_;
  const restore::GlobalStores& globals_;
  std::map<TaskId, Claim> claims_;
  Tasks tasks_;
  std::uint64_t changes_ = 0;
  TaskId last_turn_;
  // Apart from that, or the same tasks would come first after every commit.
  TaskId last_turn_ahead_;
  // Counted in records, advances and alarms.
  std::int64_t uncommitted_work_ = 0;
  // The part of it that the commit in flight has, once other work has followed.
  std::optional<std::int64_t> work_in_flight_;
  std::optional<std::int64_t> work_per_commit_;
};

}  // namespace weir::worker
