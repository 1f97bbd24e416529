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

// One actor's log, which keeps a LogWatch up to date.
class WatchedLog final : public Log {
 public:
  WatchedLog(std::unique_ptr<Log> inner, LogWatch& watch, bool of_worker)
      : inner_(std::move(inner)), watch_(watch), of_worker_(of_worker) {}

  Admin& admin() override { return inner_->admin(); }
  std::unique_ptr<Consumer> make_consumer(const std::string& name) override;
  std::unique_ptr<Producer> make_producer(const ProducerOptions& options) override;
  std::unique_ptr<Subscriber> subscribe(const GroupSubscription& subscription) override;

  // Flushes the worker's producer. False if it had sent nothing since its last flush.
  bool flush();

 private:
  std::unique_ptr<Log> inner_;
  LogWatch& watch_;
  bool of_worker_;
  // The worker's producer, if it has sent anything since its last flush.
  Producer* unflushed_ = nullptr;
};

}  // namespace weir::brokers
