#include "brokers/instance/fault_injector.hpp"

#include <algorithm>
#include <csignal>

#include "topologies/fault_point.hpp"

namespace weir::brokers {

void FaultInjector::arm(std::span<const ArmedFault> faults) {
  const auto own = faults_.lock();
  for (const ArmedFault& fault : faults) {
    if (own->known.insert(fault.step).second) own->armed.push_back(fault);
  }
}

void FaultInjector::trigger(Milestone milestone) {
  const auto own = faults_.lock();
  const auto due = std::ranges::find(own->armed, topologies::point_of(milestone), &ArmedFault::at);
  if (due == own->armed.end()) return;
  const ArmedFault fault = *due;
  own->armed.erase(due);
  send_message<InstanceEvent>(parent_, FaultFired{fault.step});
  if (fault.leads_to == faults::State::stopping) {
    stop_();
  } else {
    std::raise(fault.leads_to == faults::State::paused ? SIGSTOP : SIGKILL);
  }
}

void ActorObserver::reached(Milestone milestone) {
  if (milestone == Milestone::after_commit) {
    if (!drops_in_flight_) working_ahead();
    for (const auto& [task, count] : std::exchange(drops_in_flight_, {}).value_or(Drops()))
      send_message<InstanceEvent>(parent_, DropsCommitted{count});
  }
  injector_.trigger(milestone);
}

// During a commit, tasks close only all together.
void ActorObserver::task_closed(TaskId task) {
  uncommitted_drops_.erase(task);
  drops_in_flight_.reset();
}

void ActorObserver::dropped(TaskId task, NodeId /*node*/, DropReason reason,
                            Timestamp /*stream_time*/) {
  if (counts_in_dropped_records(reason)) ++uncommitted_drops_[task];
}

void ActorObserver::dropped_from_global(NodeId node, DropReason /*reason*/, std::int32_t partition,
                                        Offset offset) {
  send_message<InstanceEvent>(parent_, GlobalDrop{node, partition, offset});
}

}  // namespace weir::brokers
