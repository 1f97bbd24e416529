#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>

#include "config/settings.hpp"
#include "runtime/commit.hpp"
#include "runtime/task_set.hpp"
#include "support/time.hpp"

namespace weir {

// Runs the tasks that the plan grants it, through one producer.
//
// The worker goes by that producer's name. When the producer is fenced, or the plan shows that the
// worker was given up for dead, it drops its tasks and starts over under a name that has no grants.
class Worker {
 public:
  // What the worker needs to know of the rest of its instance.
  struct Standing {
    // Null until the instance has joined.
    GroupMember* member = nullptr;
    const GroupView& group;
    // This worker's report as the log has it, or null.
    const WorkerReport* reported = nullptr;
  };

  Worker(const Layout& layout, const Settings& settings, const Ports& ports,
         const ControlFeed& feed, const GlobalStores& globals, std::string instance_name);

  Progress step(const Standing& standing);
  // By the steady clock: when there will be something to do even if nothing arrives.
  Timestamp deadline() const;
  // The same, for trying again after a passing failure.
  Timestamp retry_at() const { return std::min(retries_.deadline(), tasks_.retry_at()); }
  bool committing() const { return commit_ != nullptr; }

  // Null until the producer is ready, since only then can its name be fenced.
  const WorkerReport* report() const { return state_ == State::starting ? nullptr : &report_; }
  const TaskSet& tasks() const { return tasks_; }

  // Makes the commit interval due. False if there is nothing to commit, or that is under way.
  bool request_commit();
  // Commits, then closes the tasks.
  void request_stop() { stopping_ = true; }
  // Stops without committing.
  void abandon();
  bool stopped() const { return state_ == State::stopped; }

 private:
  enum class State : std::uint8_t { starting, running, aborting, stopped };

  Progress start();
  Progress run(const Standing& standing);
  Progress abort();
  Progress continue_commit();
  Progress begin_commit(const Standing& standing);
  bool commit_is_due();

  bool was_given_up(const Standing& standing);
  Progress follow_plan(const Standing& standing);

  Progress recover(const Status& status);
  void start_over(std::string_view why);
  void drop_work();

  const Layout& layout_;
  const Settings& settings_;
  Ports ports_;
  const ControlFeed& feed_;
  std::string instance_name_;

  State state_ = State::starting;
  bool stopping_ = false;
  int incarnation_ = 0;
  std::string member_id_;
  WorkerReport report_;
  // What follow_plan() last found nothing to do for.
  std::optional<std::uint64_t> followed_changes_;

  std::unique_ptr<Producer> producer_;
  std::unique_ptr<Collector> collector_;
  TaskSet tasks_;
  std::unique_ptr<Commit> commit_;
  Retries retries_;

  Timestamp commit_at_ = never;
  Timestamp renew_offsets_at_;
  // When the commit or abort under way is given up.
  Timestamp give_up_at_ = never;
};

}  // namespace weir
