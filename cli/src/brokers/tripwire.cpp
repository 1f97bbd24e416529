#include "brokers/tripwire.hpp"

#include <algorithm>
#include <csignal>

#include "cluster/fault_point.hpp"

namespace weir::cli {

void Tripwire::arm(std::span<const sim::Fault> faults) {
  const auto own = faults_.lock();
  for (const sim::Fault& fault : faults) {
    if (own->known.insert(fault.label).second) own->armed.push_back(fault);
  }
}

void Tripwire::trip(Milestone milestone) {
  const auto own = faults_.lock();
  const auto due = std::ranges::find(own->armed, sim::point_of(milestone), &sim::Fault::at);
  if (due == own->armed.end()) return;
  const sim::Fault fault = *due;
  own->armed.erase(due);
  parent_.send<Notice>(FaultFired{fault.label});
  if (fault.kind == sim::Fault::Kind::stop) {
    stop_();
  } else {
    std::raise(fault.kind == sim::Fault::Kind::pause ? SIGSTOP : SIGKILL);
  }
}

void StrandWitness::reached(Milestone milestone) {
  if (milestone == Milestone::after_commit) {
    for (const auto& [task, count] : uncommitted_drops_)
      parent_.send<Notice>(DropsCommitted{count});
    uncommitted_drops_.clear();
  }
  tripwire_.trip(milestone);
}

void StrandWitness::dropped(TaskId task, NodeId /*node*/, DropReason reason,
                            Timestamp /*stream_time*/) {
  if (counts_in_dropped_records(reason)) ++uncommitted_drops_[task];
}

void StrandWitness::dropped_from_global(NodeId node, DropReason /*reason*/, std::int32_t partition,
                                        Offset offset) {
  parent_.send<Notice>(GlobalDrop{node, partition, offset});
}

}  // namespace weir::cli
