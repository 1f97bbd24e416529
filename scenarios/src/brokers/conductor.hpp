#pragma once

#include <functional>
#include <optional>
#include <string>

#include "brokers/fleet.hpp"
#include "brokers/topic_tail.hpp"

namespace weir::brokers {

// The steps that wait for a fleet. Between them its workers are held, so that nothing runs but
// inside one, as in the simulator. A fleet that never comes to rest throws ReplayFailure.
class Conductor {
 public:
  // `commit_interval` is the scenario's.
  Conductor(ScratchSpace& space, Fleet& fleet, Duration commit_interval);

  // Runs until every live instance is idle and has committed.
  void settle();
  // Takes that long for real, and runs what falls due on the way.
  void advance(Duration by);
  void start(int instance);
  // Waits until the instance's session has expired, so that it wakes as a zombie.
  void resume(int instance);
  void rebalance();

 private:
  enum class Sessions : bool { left_to_run, waited_out };

  // False if no instance is live, or it comes to a session that is left to run.
  bool run_to_rest(Pace pace, Sessions sessions);
  // These three judge the fleet's last answers. Each gives what it still waits for, if anything.
  std::optional<std::string> unrest(Pace pace);
  std::optional<std::string> unrest_in_group();
  std::optional<std::string> unrest_in_plan(const ScratchSpace::Ends& stable);
  // Of all live instances, if each is idle.
  std::optional<std::vector<std::int64_t>> idle_activity() const;

  // Asks until nothing is waited for.
  void await(const std::function<std::optional<std::string>()>& waiting_for);
  GroupDescription describe_group();
  std::vector<std::string> live_names() const;
  bool needs_commit() const;
  Timestamp sessions_end_at() const;

  ScratchSpace& space_;
  Fleet& fleet_;
  Duration commit_interval_;
  TopicTail plans_;
  // For the step under way.
  Timestamp give_up_at_ = never;
};

}  // namespace weir::brokers
