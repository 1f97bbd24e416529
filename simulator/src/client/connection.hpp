#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "broker/cluster.hpp"
#include "weir/detail/fault.hpp"

namespace weir::client {

// Is told the real outcome of one process's writes, whatever the engine believes.
class WriteListener {
 public:
  virtual ~WriteListener() = default;
  virtual broker::WriteTag sent(const std::string& /*producer*/, const std::string& /*topic*/) {
    return 0;
  }
  virtual void landed(broker::WriteTag /*tag*/, const TopicPartition& /*partition*/) {}
  // The work since the producer's last offsets or abort shares the fate of `transaction`, which
  // holds offsets.
  virtual void commit_requested(const std::string& /*producer*/,
                                const broker::Verdict* /*transaction*/) {}
  // The producer aborted, or is gone.
  virtual void aborted(const std::string& /*producer*/) {}

  // What each partition's reader has returned last, and from which log.
  struct Read {
    const broker::Partition* log = nullptr;
    const broker::LogEntry* entry = nullptr;
    Offset offset = -1;
  };
  std::map<TopicPartition, Read> last_read;
};

// Says which of a process's calls are to fail.
class FaultSource {
 public:
  virtual ~FaultSource() = default;
  // The fault of that kind which was armed for a call by `producer`. It is then used up.
  virtual std::optional<detail::Fault> trigger(detail::FaultKind kind,
                                               std::optional<std::string_view> producer) = 0;
};

// A client that can have requests on their way when its process dies.
class Sender {
 public:
  virtual ~Sender() = default;
  virtual void leave_in_flight(InFlight fate) = 0;
};

// What the clients of one thread share.
struct Connection {
  broker::Cluster& brokers;
  WriteListener& listener;
  FaultSource* faults;
  std::vector<Sender*> senders;
  kernel::Process process;
  // Notified when a client has news for whoever uses it.
  kernel::Signal news;
  // Notified when the process freezes, thaws, dies, or loses or regains the network, as its
  // heartbeats would show.
  kernel::Signal vitals;
  // After a crash, no call reaches the brokers.
  bool cut = false;
  // The process runs on, with no network.
  bool disconnected = false;
  // Slow work puts the thread ahead of the scheduler's clock, which then has to catch up.
  Timestamp busy_until = no_timestamp;

  Timestamp thread_time() const { return std::max(scheduler().now(), busy_until); }
  kernel::Scheduler& scheduler() const { return brokers.scheduler; }
  bool reachable() const { return !cut && !disconnected && !brokers.down(); }
  // If not, `again` is posted once that may have changed.
  bool reachable_for(kernel::Event& again) const {
    if (!reachable()) brokers.changed.wait(again);
    return reachable();
  }
  // The fault, if any, that is due at this send or this commit.
  std::optional<detail::Fault> send_fault(std::string_view producer) const {
    return faults ? faults->trigger(detail::FaultKind::fail_send, producer) : std::nullopt;
  }
  std::optional<detail::Fault> commit_fault(std::optional<std::string_view> producer = {}) const {
    return faults ? faults->trigger(detail::FaultKind::lose_commit, producer) : std::nullopt;
  }
  static Status unreachable() { return Status::retry("no broker can be reached"); }
};

}  // namespace weir::client
