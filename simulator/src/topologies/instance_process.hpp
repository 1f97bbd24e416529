#pragma once

#include <algorithm>
#include <deque>
#include <memory>

#include "client/client.hpp"
#include "disk/disk.hpp"
#include "instance/instance.hpp"
#include "journal/recorder.hpp"
#include "topologies/release.hpp"

namespace weir::topologies {

class Application;

// Puts a log of its own between an actor and its client, to give answers that the simulated brokers
// do not.
using LogDecorator = std::function<std::unique_ptr<Log>(Log&)>;

class VirtualClock final : public Clock {
 public:
  explicit VirtualClock(const kernel::Scheduler& scheduler) : scheduler_(scheduler) {}
  Timestamp wall() override { return std::max<Timestamp>(steady() + skew_.count(), 0); }
  Timestamp steady() override { return std::max(scheduler_.now(), ahead_at_); }
  void set_skew(Duration skew) { skew_ = skew; }
  // For the actor which is in a step: how far its work has taken it.
  void run_ahead_to(Timestamp time) { ahead_at_ = time; }

 private:
  const kernel::Scheduler& scheduler_;
  Duration skew_{0};
  Timestamp ahead_at_ = no_timestamp;
};

// The ports that an actor has to itself.
struct Thread {
  Thread(Application& application, const Release& release, journal::ProcessRecord& record,
         client::FaultSource& fault_source);

  journal::Recorder recorder;
  client::Client client;
  std::unique_ptr<Log> decorated;
};

// One process, from its start to its exit or death: the engine, and all the ports around it.
struct InstanceProcess {
  InstanceProcess(Application& application, const Release& release, int number, disk::Disk& disk,
                  Clock& clock, client::FaultSource& fault_source, ApplicationState first_state);

  bool frozen() { return threads.front().client.process().frozen(); }
  bool disconnected() const { return threads.front().client.disconnected(); }
  void hinder_until(Timestamp time) { hindered_until = std::max(hindered_until, time); }

  journal::ProcessRecord record;
  // By actor.
  std::deque<Thread> threads;
  std::unique_ptr<Storage> storage;
  instance::Instance instance;

  // One of its workers has been made to hang.
  bool hung = false;
  bool stopping = false;
  // When it began to start or to stop, and until when a fault kept it from the brokers.
  Timestamp waiting_since;
  Timestamp hindered_until = no_timestamp;
};

}  // namespace weir::topologies
