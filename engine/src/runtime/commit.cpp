#include "runtime/commit.hpp"

namespace weir {

Commit::Commit(std::vector<OwnedTask*> tasks, const Channels& channels)
    : tasks_(std::move(tasks)),
      channels_(channels),
      changelogs_(channels.member == nullptr),
      phase_(channels.member != nullptr ? Phase::flushing_outputs : Phase::sending_changelogs) {
  for (OwnedTask* task : tasks_) {
    if (task->has_work_in_hand()) tasks_with_work_.push_back(task->tenure().task);
    task->begin_commit(offsets_);
    task->take_changelogs(changelogs_);
  }
}

Status Commit::step() {
  switch (phase_) {
    case Phase::flushing_outputs:
      return enter(Phase::sending_changelogs, flush());
    case Phase::sending_changelogs:
      send_changelogs();
      return enter(Phase::flushing_changelogs, {});
    case Phase::flushing_changelogs:
      return enter(changelogs_.empty() ? Phase::sending_offsets : Phase::sending_changelogs,
                   flush());
    case Phase::sending_offsets:
      if (channels_.member != nullptr) {
        return enter(Phase::persisting, channels_.member->commit(offsets_));
      }
      return enter(Phase::committing_transaction,
                   channels_.producer.send_offsets({channels_.group}, offsets_));
    case Phase::committing_transaction:
      return commit_transaction();
    case Phase::persisting:
      for (OwnedTask* task : tasks_) task->finish_commit(channels_.member == nullptr);
      return enter(Phase::done, {});
    case Phase::done:
      break;
  }
  return {};
}

void Commit::send_changelogs() {
  for (const auto& [topic, partition, records] : changelogs_.take_next()) {
    for (const Record& record : records) channels_.collector.send(topic, partition, record.view());
  }
}

Status Commit::flush() {
  const Status drained = channels_.collector.drain();
  return drained.ok() ? channels_.producer.flush() : drained;
}

Status Commit::commit_transaction() {
  Status status = channels_.producer.commit();
  if (status.outcome == Outcome::retry) reach(Milestone::during_commit);
  return enter(Phase::persisting, std::move(status));
}

void Commit::reach(Milestone milestone) const {
  if (!tasks_with_work_.empty()) channels_.observer.reached(milestone);
}

Status Commit::enter(Phase next, Status status) {
  if (!status.ok()) return status;
  phase_ = next;
  if (next == Phase::flushing_changelogs && channels_.member != nullptr)
    reach(Milestone::during_commit);
  if (next == Phase::sending_offsets) reach(Milestone::before_commit);
  if (next == Phase::persisting) reach(Milestone::after_commit);
  return status;
}

}  // namespace weir
