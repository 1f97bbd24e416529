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

// Injects armed faults into the instance's own process. Safe from any thread.
class FaultInjector {
 public:
  FaultInjector(kernel::Channel& parent, std::function<void()> stop)
      : parent_(parent), stop_(std::move(stop)) {}

  // Each command repeats the armed faults, so those that are known already are skipped.
  void arm(std::span<const ArmedFault> faults);
  void trigger(Milestone milestone);

 private:
  struct Faults {
    std::vector<ArmedFault> armed;
    std::set<std::size_t> known;
  };

  kernel::Channel& parent_;
  std::function<void()> stop_;
  Guarded<Faults> faults_;
};

// One actor's observer: it triggers armed faults, and reports drops to the parent once they are
// committed.
class ActorObserver final : public Observer {
 public:
  ActorObserver(kernel::Channel& parent, FaultInjector& injector, Observer& real)
      : parent_(parent), injector_(injector), real_(real) {}

  void reached(Milestone milestone) override;
  void state_changed(ApplicationState from, ApplicationState to) override {
    real_.state_changed(from, to);
  }
  void task_closed(TaskId task) override;
  void working_ahead() override { drops_in_flight_ = std::exchange(uncommitted_drops_, {}); }
  void dropped(TaskId task, NodeId node, DropReason reason, Timestamp stream_time) override;
  void dropped_from_global(NodeId node, DropReason reason, std::int32_t partition,
                           Offset offset) override;

 private:
  kernel::Channel& parent_;
  FaultInjector& injector_;
  Observer& real_;
  using Drops = std::map<TaskId, std::int64_t>;
  Drops uncommitted_drops_;
  // Those of the commit in flight, once the worker has gone on.
  std::optional<Drops> drops_in_flight_;
};

}  // namespace weir::brokers
