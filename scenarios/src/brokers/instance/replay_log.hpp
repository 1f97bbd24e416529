#pragma once

#include <atomic>
#include <list>
#include <map>
#include <memory>
#include <string>

#include "base/guarded.hpp"
#include "brokers/instance/messages.hpp"
#include "ports/log.hpp"

namespace weir::brokers {

// The state that the logs of one instance share with its supervisor.
struct LogWatch {
  // Set by the supervisor. Both apply only to the inputs of workers.
  std::atomic<bool> inputs_paused = false;
  Guarded<std::map<TopicPartition, Offset>> ends;

  // Set by the logs, for the InstanceStatus.
  Guarded<std::list<LogPlace>> readers;
  Guarded<std::string> name;
  std::atomic<std::int64_t> generation = 0;
};

// A log with `prefix` before the name of each topic, group and transactional id, so the engine,
// serdes and functions see only the scenario's own names. It keeps a LogWatch up to date. Topics
// that it creates keep every record, whatever its timestamp.
class ReplayLog final : public Log {
 public:
  ReplayLog(Log& inner, const std::string& prefix, LogWatch& watch, bool of_worker = false);

  Admin& admin() override { return *admin_; }
  std::unique_ptr<Consumer> make_consumer(const std::string& name) override;
  std::unique_ptr<Producer> make_producer(const ProducerOptions& options) override;
  std::unique_ptr<Subscriber> subscribe(const GroupSubscription& subscription) override;

  // Flushes a worker's producer. False if it had sent nothing since its last flush.
  bool flush();

 private:
  Log& inner_;
  std::string prefix_;
  std::unique_ptr<Admin> admin_;
  LogWatch& watch_;
  bool of_worker_;
  // The producer that has sent anything since its last flush, if any. A worker has only one.
  Producer* unflushed_ = nullptr;
};

}  // namespace weir::brokers
