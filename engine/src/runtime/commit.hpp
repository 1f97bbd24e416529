#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/owned_task.hpp"

namespace weir {

// One commit of a worker's tasks, with one effect on the outside in each step. Nothing may be
// processed until it is done; after an answer other than ok or `retry`, its tasks must be dropped.
//
// With transactions all of it counts or none. Without, each phase is acknowledged before the next
// starts: outputs, changelogs, offsets. A changelog that got ahead of its outputs would record that
// suppress had sent a result which never arrived.
class Commit {
 public:
  struct Channels {
    const std::string& group;
    Producer& producer;
    Collector& collector;
    Observer& observer;
    // Null under exactly-once, where the offsets go into the transaction.
    GroupMember* member;
  };

  Commit(std::vector<OwnedTask*> tasks, const Channels& channels);

  Status step();
  // The tasks that have more to commit than offsets.
  const std::vector<TaskId>& tasks_with_work() const { return tasks_with_work_; }
  const std::vector<CommittedOffset>& offsets() const { return offsets_; }
  bool done() const { return phase_ == Phase::done; }
  // The transaction is out of the worker's hands, and cannot be aborted.
  bool past_return() const { return phase_ >= Phase::committing_transaction; }

 private:
  enum class Phase : std::uint8_t {
    flushing_outputs,
    sending_changelogs,
    flushing_changelogs,
    sending_offsets,
    committing_transaction,
    persisting,
    done,
  };

  void send_changelogs();
  Status flush();
  Status commit_transaction();
  void reach(Milestone milestone) const;
  Status enter(Phase next, Status status);

  std::vector<OwnedTask*> tasks_;
  Channels channels_;
  ChangelogRounds changelogs_;
  std::vector<CommittedOffset> offsets_;
  std::vector<TaskId> tasks_with_work_;
  Phase phase_;
};

}  // namespace weir
