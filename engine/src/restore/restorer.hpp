#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "restore/task_restore.hpp"
#include "shared/actor.hpp"

namespace weir::restore {

// Opens, restores and closes all of an instance's task state, so that no running task waits for
// any of that. The tasks that workers have ordered go before the standbys.
class Restorer final : public shared::Actor {
 public:
  Restorer(const Layout& layout, const config::Settings& settings, const Ports& ports,
           shared::SharedState& shared_state, TaskHandoff& handoff,
           const shared::StoreRegistry& store_registry, std::string instance_name);

  Progress step() override;
  Timestamp deadline() const override;
  bool stopped() const override { return stopped_; }

 private:
  void read_plan(const shared::CoordinatorSnapshot& snapshot);
  // Opens or closes at most one task's state. False once there is none left to do.
  bool arrange();
  bool arrange(TaskId task, const TaskHandoff::Entry& entry);
  // Null if its database was damaged, so that the next step must open it again.
  std::unique_ptr<TaskDisk> open_disk(TaskId task);
  Progress step_restores(bool ordered);
  Progress step_restore(TaskId task);
  void schedule_removals(const std::set<TaskId>& elsewhere);
  bool remove_a_stale_directory();
  void report_caught_up();

  const Layout& layout_;
  const config::Settings& settings_;
  Ports ports_;
  shared::SharedState& shared_state_;
  TaskHandoff& handoff_;
  const shared::StoreRegistry& store_registry_;
  std::string instance_name_;
  std::unique_ptr<Consumer> consumer_;
  OffsetsCopy offsets_copy_;
  // By the steady clock, when to remove the local state of each task that runs elsewhere. It is
  // kept for a while, in case the task comes back.
  std::map<TaskId, Timestamp> remove_at_;

  std::shared_ptr<const shared::Plan> plan_;
  bool stopping_ = false;
  bool stopped_ = false;
  std::set<TaskId> standbys_;
  // The tasks granted to this instance's workers, which may order them at any moment.
  std::set<TaskId> granted_;
  std::optional<std::uint64_t> arranged_at_changes_;
  bool any_lent_ = false;

  std::map<TaskId, TaskRestore> restores_;
  TaskId last_turn_;
  std::vector<TaskId> caught_up_;
};

}  // namespace weir::restore
