#include "runtime/commit.hpp"

namespace weir {

Commit::Commit(std::vector<OwnedTask*> tasks, const Channels& channels)
    : tasks_(std::move(tasks)),
      channels_(channels),
      phase_(channels.member != nullptr ? Phase::flushing_outputs : Phase::sending_changelogs) {
  for (OwnedTask* task : tasks_) {
    if (task->has_work_in_hand()) tasks_with_work_.push_back(task->tenure().task);
    task->begin_commit(offsets_);
  }
}

Status Commit::step() {
  switch (phase_) {
    case Phase::flushing_outputs:
      return enter(Phase::sending_changelogs, flush());
    case Phase::sending_changelogs:
      for (OwnedTask* task : tasks_) task->send_changelogs();
      return enter(Phase::flushing_changelogs, {});
    case Phase::flushing_changelogs:
      return enter(Phase::sending_offsets, flush());
    case Phase::sending_offsets:
      if (channels_.member != nullptr) {
        return enter(Phase::persisting, channels_.member->commit(offsets_));
      }
      return enter(Phase::committing_transaction,
                   channels_.producer.send_offsets(channels_.group, offsets_));
    case Phase::committing_transaction:
      return enter(Phase::persisting, channels_.producer.commit());
    case Phase::persisting:
      for (OwnedTask* task : tasks_) task->finish_commit(channels_.member == nullptr);
      return enter(Phase::done, {});
    case Phase::done:
      break;
  }
  return {};
}

Status Commit::flush() {
  const Status drained = channels_.collector.drain();
  return drained.ok() ? channels_.producer.flush() : drained;
}

Status Commit::enter(Phase next, Status status) {
  if (!status.ok()) return status;
  phase_ = next;
  if (tasks_with_work_.empty()) return status;
  if (next == Phase::sending_offsets) channels_.observer.reached(Milestone::before_commit);
  if (next == Phase::persisting) channels_.observer.reached(Milestone::after_commit);
  return status;
}

}  // namespace weir
