#pragma once

#include <vector>

#include "broker/partition.hpp"
#include "faults/fault.hpp"
#include "weir/errors.hpp"

namespace weir::world {

// The workload keeps busy without end.
class Livelock : public Error {
 public:
  using Error::Error;
};

// What runs in a World: the applications of topologies, or poll loops.
class Workload {
 public:
  virtual ~Workload() = default;

  // Why the fault makes no sense now, as in starting an instance that runs; empty if it does.
  virtual std::string objection_to(const faults::Fault& fault) const = 0;
  // For any fault but one that hits the cluster at once.
  virtual void inject(const faults::Fault& fault) = 0;
  // Takes away and returns the faults that still wait for their call or their point.
  virtual std::vector<faults::Fault> disarm() = 0;

  // A producer from outside has appended a record to the log.
  virtual void on_input(const broker::Partition& /*log*/, bool /*aborted*/) {}
  virtual void on_cluster_fault(const faults::Fault& fault) = 0;
  // The brokers have applied retention.
  virtual void purge_expired() {}

  // The world begins to run until something is done, so a new allowance of work starts.
  virtual void begin_wait() = 0;
  // After each of the scheduler's turns. Throws Livelock once that allowance is spent.
  virtual void after_turn() = 0;
  // Has instances commit without waiting for their interval. False if none has anything to commit.
  // With `at_random`, each does so only now and then.
  virtual bool make_commits_due(bool /*at_random*/) { return false; }
  // Asked when settling has only a timeout left to wait for. True moves the clock on to it.
  virtual bool waits_for_timeout() { return false; }
  virtual void on_settled() {}
  // Whether the clock may jump over recurring timers once it has moved by a month.
  virtual bool allows_clock_jumps() const { return false; }
};

}  // namespace weir::world
