#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "base/guarded.hpp"
#include "brokers/instance/messages.hpp"
#include "ports/observer.hpp"

namespace weir::brokers {

// The faults that wait in an instance's process, and strike that process. Safe from any thread.
class Tripwire {
 public:
  Tripwire(kernel::Channel& parent, std::function<void()> stop)
      : parent_(parent), stop_(std::move(stop)) {}

  // One that it has been given before is not armed again.
  void arm(std::span<const ArmedFault> faults);
  void trip(Milestone milestone);

 private:
  struct Faults {
    std::vector<ArmedFault> armed;
    std::set<std::size_t> known;
  };

  kernel::Channel& parent_;
  std::function<void()> stop_;
  Guarded<Faults> faults_;
};

// One actor's observer: it trips the wire, and tells the parent of drops once they are committed.
class ActorWitness final : public Observer {
 public:
  ActorWitness(kernel::Channel& parent, Tripwire& tripwire, Observer& real)
      : parent_(parent), tripwire_(tripwire), real_(real) {}

  void reached(Milestone milestone) override;
  void state_changed(ApplicationState from, ApplicationState to) override {
    real_.state_changed(from, to);
  }
  void task_closed(TaskId task) override { uncommitted_drops_.erase(task); }
  void dropped(TaskId task, NodeId node, DropReason reason, Timestamp stream_time) override;
  void dropped_from_global(NodeId node, DropReason reason, std::int32_t partition,
                           Offset offset) override;

 private:
  kernel::Channel& parent_;
  Tripwire& tripwire_;
  Observer& real_;
  std::map<TaskId, std::int64_t> uncommitted_drops_;
};

}  // namespace weir::brokers
