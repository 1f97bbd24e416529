#include "worker/commit.hpp"

namespace weir::worker {

Status Commit::step() {
  switch (phase_) {
    case Phase::flushing_caches:
      return enter(Phase::sending_results, flush_caches());
    case Phase::sending_results:
      return enter(Phase::checking_topics, send_results());
    case Phase::checking_topics:
      return enter(Phase::flushing_results, topics_.check());
    case Phase::flushing_results:
      return enter(guarantee_ == Guarantee::exactly_once ? Phase::sending_offsets
                                                         : Phase::committing_results,
                   flush_producer());
    case Phase::committing_results:
      return enter(Phase::sending_offsets, collector_.producer().commit());
    case Phase::sending_offsets:
      return enter(Phase::flushing_offsets, send_offsets());
    case Phase::flushing_offsets:
      return enter(Phase::committing_offsets, flush_producer());
    case Phase::committing_offsets:
      return enter(Phase::persisting, commit_offsets());
    case Phase::persisting:
      return persist();
    case Phase::done:
      break;
  }
  return {};
}

// This runs the user's code for each key and cannot be cut short, so it must open no transaction.
Status Commit::flush_caches() {
  collector_.hold(true);
  for (OwnedTask* task : tasks_) {
    if (task->has_uncommitted_work()) tasks_with_work_.push_back(task->task_epoch().task);
    task->begin_commit();
  }
  return {};
}

Status Commit::send_results() {
  collector_.hold(false);
  // flush_producer() meets a full queue or a failure again.
  std::ignore = collector_.drain();
  for (OwnedTask* task : tasks_) task->send_changelogs();
  if (guarantee_ == Guarantee::at_least_once) reach(Milestone::during_commit);
  return {};
}

Status Commit::flush_producer() {
  const Status drained = collector_.drain();
  return drained.ok() ? collector_.producer().flush() : drained;
}

Status Commit::send_offsets() {
  if (offsets_.empty()) {
    for (OwnedTask* task : tasks_) task->copy_offsets(offsets_);
  }
  const Status drained = collector_.drain();
  return drained.ok() ? collector_.producer().send_offsets({group_}, offsets_) : drained;
}

Status Commit::commit_offsets() {
  Status status = collector_.producer().commit();
  if (status.outcome == Outcome::retry && guarantee_ == Guarantee::exactly_once)
    reach(Milestone::during_commit);
  return status;
}

// At most one checkpoint in each step, so that a simulated crash can fall between any two writes.
Status Commit::persist() {
  while (persisted_ < tasks_.size()) {
    const bool has_written = tasks_[persisted_++]->finish_commit();
    if (has_written && persisted_ < tasks_.size()) return {};
  }
  collector_.note_commit();
  return enter(Phase::done, {});
}

void Commit::reach(Milestone milestone) const {
  if (!tasks_with_work_.empty()) observer_.reached(milestone);
}

Status Commit::enter(Phase next, Status status) {
  if (!status.ok()) return status;
  phase_ = next;
  if (next == Phase::sending_offsets) reach(Milestone::before_commit);
  if (next == Phase::persisting) reach(Milestone::after_commit);
  return status;
}

}  // namespace weir::worker
