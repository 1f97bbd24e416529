#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "worker/owned_task.hpp"

namespace weir::worker {

// One commit of a worker's tasks, with one effect on the outside in each step. Nothing may be
// processed until it is done; after an answer other than ok or `retry`, its tasks must be dropped.
//
// Every write is in a transaction, so that a former owner can be fenced. Under exactly-once, one
// holds the results and the offsets. Under at-least-once the offsets follow in a second one, and a
// crash between the two repeats the work.
class Commit {
 public:
  struct Channels {
    const config::Settings& settings;
    Producer& producer;
    Collector& collector;
    Observer& observer;
    // Not ok if a topic is no longer what the work took it for.
    std::function<Status()> check_topics;
  };

  Commit(std::vector<OwnedTask*> tasks, Channels channels);

  Status step();
  // The tasks that have more to commit than offsets.
  const std::vector<TaskId>& tasks_with_work() const { return tasks_with_work_; }
  const std::vector<OwnedTask*>& tasks() const { return tasks_; }
  bool done() const { return phase_ == Phase::done; }
  // The transaction is out of the worker's hands, and cannot be aborted.
  bool past_return() const {
    return phase_ == Phase::committing_results || phase_ >= Phase::committing_offsets;
  }

 private:
  enum class Phase : std::uint8_t {
    sending_results,
    checking_topics,
    flushing_results,
    // Only under at-least-once.
    committing_results,
    sending_offsets,
    flushing_offsets,
    committing_offsets,
    persisting,
    done,
  };

  Status send_results();
  Status flush();
  Status send_offsets();
  Status commit_offsets();
  void reach(Milestone milestone) const;
  Status enter(Phase next, Status status);

  std::vector<OwnedTask*> tasks_;
  Channels channels_;
  std::vector<CommittedOffset> offsets_;
  std::vector<TaskId> tasks_with_work_;
  Phase phase_ = Phase::sending_results;
};

}  // namespace weir::worker
