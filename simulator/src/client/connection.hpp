#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "broker/broker.hpp"

namespace weir::sim {

// Hears what becomes of one process's writes, as the log sees it and whatever the engine believes.
class WriteListener {
 public:
  virtual ~WriteListener() = default;
  virtual WriteTag sent(const std::string& /*producer*/, const std::string& /*topic*/) { return 0; }
  virtual void landed(WriteTag /*tag*/, const TopicPartition& /*partition*/) {}
  // What the producer sent since its last commit or abort shares the fate of `transaction`.
  virtual void commit_requested(const std::string& /*producer*/, const Verdict* /*transaction*/) {}
  // The producer aborted, or is gone.
  virtual void gave_up(const std::string& /*producer*/) {}
  // Outside a transaction.
  virtual void offsets_committed(std::span<const CommittedOffset> /*offsets*/) {}
};

// librdkafka's message.max.bytes.
constexpr std::size_t default_max_record_bytes = 1'000'000;

// What the clients in one process share.
struct Connection {
  Broker& broker;
  WriteListener& listener;
  std::size_t max_record_bytes;
  Process process;
  // Notified when a client has news for whoever uses it.
  Signal news;
  // Notified when the process freezes, thaws or dies, as its heartbeats would show.
  Signal vitals;
  // After a crash, no call reaches the brokers.
  bool cut = false;

  Scheduler& scheduler() const { return broker.scheduler; }
  static Status unreachable() { return Status::retry("the process is dead"); }
};

}  // namespace weir::sim
