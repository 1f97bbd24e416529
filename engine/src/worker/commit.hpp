#pragma once

#include "worker/owned_task.hpp"
#include "worker/topic_guard.hpp"

namespace weir::worker {

enum class Guarantee : bool { at_least_once, exactly_once };

// One commit of a worker's tasks, with one effect on the outside in each step. No store may be
// written until it is done; after an answer other than ok or `retry`, its tasks must be dropped.
//
// Every write is in a transaction, so that a former owner can be fenced. Under exactly-once, one
// holds the results and the offsets. Under at-least-once the offsets follow in a second one, and a
// crash between the two repeats the work.
class Commit {
 public:
  Commit(std::vector<OwnedTask*> tasks, Guarantee guarantee, const std::string& group,
         Collector& collector, TopicGuard& topics, LifecycleObserver& observer)
      : tasks_(std::move(tasks)),
        guarantee_(guarantee),
        group_(group),
        collector_(collector),
        topics_(topics),
        observer_(observer) {}

  Status step();
  bool done() const { return phase_ == Phase::done; }
  // It has all of its records and offsets, and waits for the brokers.
  bool is_in_flight() const {
    return phase_ >= Phase::checking_topics && phase_ < Phase::persisting;
  }
  // False once the transaction's end may have been requested.
  bool can_abort() const {
    return phase_ != Phase::committing_results && phase_ < Phase::committing_offsets;
  }

  const std::vector<OwnedTask*>& tasks() const { return tasks_; }
  // The tasks that have more to commit than offsets.
  const std::vector<TaskId>& tasks_with_work() const { return tasks_with_work_; }

 private:
  enum class Phase : std::uint8_t {
    flushing_caches,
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

  Status flush_caches();
  Status send_results();
  Status flush_producer();
  Status send_offsets();
  Status commit_offsets();
  Status persist();
  void reach(Milestone milestone) const;
  // Goes on to `next` if `status` is ok.
  Status enter(Phase next, Status status);

  std::vector<OwnedTask*> tasks_;
  Guarantee guarantee_;
  const std::string& group_;
  Collector& collector_;
  TopicGuard& topics_;
  LifecycleObserver& observer_;
  std::vector<CommittedOffset> offsets_;
  std::vector<TaskId> tasks_with_work_;
  std::size_t persisted_ = 0;
  Phase phase_ = Phase::flushing_caches;
};

}  // namespace weir::worker
