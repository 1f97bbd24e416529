#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <string>

#include "config/settings.hpp"
#include "coordination/control_feed.hpp"
#include "coordination/idle_watch.hpp"
#include "coordination/leader.hpp"
#include "coordination/reporter.hpp"
#include "runtime/topic_setup.hpp"
#include "runtime/worker.hpp"

namespace weir {

// A stop ran out of time before its commit was done. Nothing is lost: the next owner does that
// work.
class ShutdownTimeout : public Error {
 public:
  using Error::Error;
};

// One running copy of an application: the whole engine, as a state machine. Production steps it in
// a loop, and the simulator from its event queue. Destroying it tidies nothing up, like a crash.
class Instance {
 public:
  Instance(Topology topology, Settings settings, const Ports& ports);

  // Does a bounded amount of work. It does not throw: an error stops the instance, and is kept.
  Progress step();
  // By the steady clock: when to step again even if nothing arrives.
  Timestamp deadline() const;
  // It has work that it will try again after a pause.
  bool retrying() const;

  // Makes the commit interval due. False if there is nothing to commit, or that is under way.
  bool request_commit();
  // Commits, closes the tasks and leaves the group, within shutdown.timeout.ms.
  void request_stop();
  bool stopped() const { return state_ == State::stopped; }
  // Why it stopped, unless it was asked to and did so cleanly.
  std::exception_ptr error() const { return error_; }

  // These are null until the topics are set up.
  const Layout* layout() const { return setup_.done() ? &setup_.layout() : nullptr; }
  const TaskSet* tasks() const { return parts_ ? &parts_->worker.tasks() : nullptr; }
  const GlobalStores* globals() const { return parts_ ? &parts_->globals : nullptr; }

 private:
  enum class State : std::uint8_t { setting_up, running, stopping, stopped };

  struct Parts {
    Parts(const Layout& layout, const Settings& settings, const Ports& ports,
          const std::string& name);

    ControlFeed feed;
    GlobalStores globals;
    Reporter reporter;
    Worker worker;
    std::unique_ptr<GroupMember> member;
    GroupView group;
    std::unique_ptr<Leader> leader;
    // Only on the leader, and with idle.advance.ms.
    std::unique_ptr<IdleWatch> idle_watch;
  };

  Progress advance();
  Progress set_up();
  Progress run();
  Progress stop();
  Progress follow_group();
  Progress step_worker();
  bool watches_for_idleness() const;
  void fail();

  Settings settings_;
  Ports ports_;
  // Never used again, not even after a restart on the same disk.
  std::string name_;
  TopicSetup setup_;
  std::unique_ptr<Parts> parts_;
  State state_ = State::setting_up;
  unsigned next_turn_ = 0;
  Timestamp stop_by_ = never;
  std::exception_ptr error_;
};

}  // namespace weir
