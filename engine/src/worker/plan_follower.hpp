#pragma once

#include "worker/task_set.hpp"

namespace weir::worker {

// Makes a worker's tasks match the plan: it reports each grant, orders the task's state, and closes
// and releases the tasks that are revoked.
class PlanFollower {
 public:
  enum class Result : std::uint8_t {
    idle,
    worked,
    // A revoked task has work to commit before it can be closed.
    needs_commit,
  };

  PlanFollower(TaskSet& tasks, const Layout& layout, LifecycleObserver& observer)
      : tasks_(tasks), layout_(layout), observer_(observer) {}

  // The worker has a new producer, which has no grants yet and can be fenced by that name.
  void start_as(const std::string& name) { report_ = {.name = name, .transactional = true}; }
  // The worker has dropped its tasks, so the next follow() orders them again.
  void follow_again() { followed_.reset(); }

  // The plan has taken a task away without a release, so the leader has fenced this worker.
  bool was_evicted(const shared::CoordinatorSnapshot& snapshot) const;
  Result follow(const shared::CoordinatorSnapshot& snapshot);
  // What to tell the coordinator, if that has changed since the last call.
  std::optional<shared::WorkerStatus> take_new_status();

 private:
  bool can_run(TaskId task, const TopicStates& topics) const;

  TaskSet& tasks_;
  const Layout& layout_;
  LifecycleObserver& observer_;
  shared::WorkerReport report_;
  // The plan that needs nothing more done, or null.
  std::shared_ptr<const shared::Plan> followed_;
  // As of the last status.
  shared::WorkerReport told_report_;
  std::uint64_t told_changes_ = 0;
};

}  // namespace weir::worker
