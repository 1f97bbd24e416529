#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "journal/follower.hpp"
#include "topologies/application.hpp"

namespace weir::report {

// When each task was held back by an upstream task, and what state that task was in meanwhile.
// Tasks wait for each other's next commit all the time, so such waits are left out once they end.
class WaitLog {
 public:
  // An event log's moment, and the wall clock then.
  struct Instant {
    std::uint32_t moment = 0;
    Timestamp time = 0;
  };
  struct Delay {
    TaskId by;
    Duration length{0};
    // What kept the upstream task from working, in order.
    std::vector<std::string> causes;
  };

  void attach(const topologies::Application& application) { application_ = &application; }
  // The Follower's events. The first two take effect with the next refresh().
  void note_incident(int instance, faults::Transition transition);
  void note_move(int instance, TaskId task, journal::Follower::TaskPhase phase);
  void note_held_back(int instance, TaskId task, std::optional<TaskId> by, std::uint32_t moment);
  void refresh(std::uint32_t moment);

  // Of a record that lay in an input of the task between those two instants.
  std::vector<Delay> delays(TaskId task, Instant written, Instant read) const;
  // With their instances.
  std::map<TaskId, int> held_back_now() const;
  // For one of those.
  Delay lasting_delay(TaskId task, Instant since) const;
  // Begins with "held back".
  std::string in_words(const Delay& delay) const;
  // A sentence for each task that is held back now.
  std::vector<std::string> lines() const;

 private:
  struct Cause {
    // Empty if the upstream task just runs.
    std::string words;
    // A fault explains a wait even if no time passes.
    bool is_fault = false;

    bool operator==(const Cause&) const = default;
  };
  // A part of a wait with one cause.
  struct Wait {
    TaskId by;
    int instance = 0;
    Cause cause;
    Instant from;
    Instant to;
  };
  struct Owner {
    int instance = 0;
    journal::Follower::TaskPhase phase = journal::Follower::TaskPhase::opened;
  };

  bool is(int instance, faults::State state) const { return states_.contains({instance, state}); }
  Cause cause_at(TaskId upstream) const;
  bool runs(TaskId task, int instance) const;
  bool is_worth_reporting(const Cause& cause, Duration length) const;
  void finish(TaskId task, Wait wait, std::uint32_t moment);
  static void add_to(Delay& delay, const Cause& cause, Duration length);

  const topologies::Application* application_ = nullptr;
  // The instance that opened each task last. One that has crashed stays until another does.
  std::map<TaskId, Owner> owners_;
  // An instance can be in several, as when it freezes while it is cut off.
  std::set<std::pair<int, faults::State>> states_;
  std::map<TaskId, Wait> open_;
  // In order of time.
  std::map<TaskId, std::vector<Wait>> ended_;
};

}  // namespace weir::report
