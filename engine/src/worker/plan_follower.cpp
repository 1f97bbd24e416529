#include "worker/plan_follower.hpp"

namespace weir::worker {

bool PlanFollower::was_evicted(const shared::CoordinatorSnapshot& snapshot) const {
  const shared::Plan* plan = snapshot.plan.get();
  if (plan != nullptr && plan == followed_.get()) return false;
  const auto is_granted = [&](const shared::TaskEpoch& task_epoch) {
    const shared::Grant* grant = plan != nullptr ? plan->grant_of(task_epoch.task) : nullptr;
    return grant != nullptr && grant->task_epoch == task_epoch && grant->worker == report_.name;
  };
  return std::ranges::any_of(report_.granted, [&](const shared::TaskEpoch& task_epoch) {
    return std::ranges::count(report_.released, task_epoch) == 0 && !is_granted(task_epoch);
  });
}

PlanFollower::Result PlanFollower::follow(const shared::CoordinatorSnapshot& snapshot) {
  if (!snapshot.plan || snapshot.plan == followed_) return Result::idle;
  shared::WorkerReport report{.name = report_.name, .transactional = report_.transactional};
  std::vector<shared::TaskEpoch> to_order;
  for (const shared::Grant& grant : snapshot.plan->grants) {
    if (grant.worker != report_.name) continue;
    report.granted.push_back(grant.task_epoch);
    if (!tasks_.has(grant.task_epoch)) {
      (grant.revoked ? report.released : to_order).push_back(grant.task_epoch);
    } else if (grant.revoked) {
      observer_.reached(Milestone::during_handover);
      const OwnedTask* task = tasks_.find(grant.task_epoch);
      if (task != nullptr && task->needs_commit()) return Result::needs_commit;
      tasks_.close(grant.task_epoch.task);
      return Result::worked;
    }
  }
  if (report != report_) {
    report_ = std::move(report);
    return Result::worked;
  }

  // No task starts before its grant is in the instance's report: if the plan is ever lost, the
  // reports must show the leader whom to fence.
  const bool is_reported =
      snapshot.reported && std::ranges::count(snapshot.reported->workers, report_) > 0;
  if (!to_order.empty() && !is_reported) return Result::idle;
  for (const shared::TaskEpoch task_epoch : to_order) {
    if (can_run(task_epoch.task, *snapshot.topics)) tasks_.order(task_epoch, report_.name);
  }
  followed_ = snapshot.plan;
  return Result::idle;
}

// The leader can be the first to learn of an added partition, or the last of a deleted input.
bool PlanFollower::can_run(TaskId task, const TopicStates& topics) const {
  return std::ranges::binary_search(layout_.tasks(), task) &&
         std::ranges::none_of(layout_.inputs(task), [&](NodeId source) {
           return topics[layout_.topic_of(source)].missing;
         });
}

std::optional<shared::WorkerStatus> PlanFollower::take_new_status() {
  if (told_report_ == report_ && told_changes_ == tasks_.changes()) return std::nullopt;
  told_report_ = report_;
  told_changes_ = tasks_.changes();
  shared::WorkerStatus status{.report = report_};
  for (const auto& [id, task] : tasks_.all()) {
    status.holding.push_back(id);
    if (task->running()) status.running.push_back(task->task_epoch());
  }
  return status;
}

}  // namespace weir::worker
