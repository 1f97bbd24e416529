#pragma once

#include <functional>
#include <optional>
#include <string>

#include "brokers/instance_pool.hpp"
#include "brokers/topic_tail.hpp"

namespace weir::brokers {

// The scenario steps that wait for the instances. Between steps the workers are held, so that, as
// in the simulator, work happens only inside a step. Throws ReplayFailed if the instances never
// become idle.
class BlockingSteps {
 public:
  // `commit_interval` is the scenario's.
  BlockingSteps(ScratchSpace& space, InstancePool& pool, Duration commit_interval);

  // Runs until every live instance is idle and has committed.
  void settle();
  // Takes that long in real time, and runs what falls due on the way.
  void advance(Duration by);
  void start(const faults::Fault& fault);
  // Waits until the instance's session has expired, so that it wakes as a zombie.
  void resume(const faults::Fault& fault);
  void rebalance();

 private:
  enum class Sessions : bool { left_to_run, waited_out };

  // False if no instance is live, or it comes to a session that is left to run.
  bool run_until_idle(WorkerMode mode, Sessions sessions);
  // These three look at the instances' last statuses. Each returns what is still awaited, if
  // anything.
  std::optional<std::string> why_busy(WorkerMode mode);
  std::optional<std::string> why_group_is_busy();
  std::optional<std::string> why_plan_is_busy(const ScratchSpace::Ends& stable);
  // The activity counts of all live instances, if each is idle.
  std::optional<std::vector<std::int64_t>> idle_activity() const;

  // Polls `waiting_for` until it returns no reason.
  void await(const std::function<std::optional<std::string>()>& waiting_for);
  GroupDescription describe_group();
  std::vector<std::string> live_names() const;
  bool needs_commit() const;
  Timestamp sessions_end_at() const;

  ScratchSpace& space_;
  InstancePool& pool_;
  Duration commit_interval_;
  TopicTail plans_;
  // The deadline of the current step.
  Timestamp deadline_ = never;
};

}  // namespace weir::brokers
