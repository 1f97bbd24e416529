#include "worker/commit.hpp"

#include <tuple>

namespace weir::worker {

Commit::Commit(std::vector<OwnedTask*> tasks, Channels channels)
    : tasks_(std::move(tasks)), channels_(std::move(channels)) {
  // Flushing a cache runs the user's code for each key, and cannot be cut short.
  channels_.collector.hold(true);
  for (OwnedTask* task : tasks_) {
    if (task->has_work_in_hand()) tasks_with_work_.push_back(task->task_epoch().task);
    task->begin_commit();
  }
}

Status Commit::step() {
  switch (phase_) {
    case Phase::sending_results:
      return enter(Phase::checking_topics, send_results());
    case Phase::checking_topics:
      return enter(Phase::flushing_results, channels_.check_topics());
    case Phase::flushing_results:
      return enter(
          channels_.settings.exactly_once ? Phase::sending_offsets : Phase::committing_results,
          flush());
    case Phase::committing_results:
      return enter(Phase::sending_offsets, channels_.producer.commit());
    case Phase::sending_offsets:
      return enter(Phase::flushing_offsets, send_offsets());
    case Phase::flushing_offsets:
      return enter(Phase::committing_offsets, flush());
    case Phase::committing_offsets:
      return commit_offsets();
    case Phase::persisting:
      for (OwnedTask* task : tasks_) task->finish_commit();
      channels_.collector.forget();
      return enter(Phase::done, {});
    case Phase::done:
      break;
  }
  return {};
}

Status Commit::send_results() {
  channels_.collector.hold(false);
  // flush() meets a full queue or a failure again.
  std::ignore = channels_.collector.drain();
  for (OwnedTask* task : tasks_) task->send_changelogs();
  if (!channels_.settings.exactly_once) reach(Milestone::during_commit);
  return {};
}

Status Commit::flush() {
  const Status drained = channels_.collector.drain();
  return drained.ok() ? channels_.producer.flush() : drained;
}

Status Commit::send_offsets() {
  if (offsets_.empty()) {
    for (OwnedTask* task : tasks_) task->copy_offsets(offsets_);
  }
  const Status drained = channels_.collector.drain();
  return drained.ok()
             ? channels_.producer.send_offsets({channels_.settings.application_id}, offsets_)
             : drained;
}

Status Commit::commit_offsets() {
  Status status = channels_.producer.commit();
  if (status.outcome == Outcome::retry && channels_.settings.exactly_once)
    reach(Milestone::during_commit);
  return enter(Phase::persisting, std::move(status));
}

void Commit::reach(Milestone milestone) const {
  if (!tasks_with_work_.empty()) channels_.observer.reached(milestone);
}

Status Commit::enter(Phase next, Status status) {
  if (!status.ok()) return status;
  phase_ = next;
  if (next == Phase::sending_offsets) reach(Milestone::before_commit);
  if (next == Phase::persisting) reach(Milestone::after_commit);
  return status;
}

}  // namespace weir::worker
