#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "adapters/kafka/maintenance.hpp"
#include "config/settings.hpp"

namespace weir::admin {

// A command's way to a cluster. Unlike the engine, a command can afford to wait for its answers.
class Connection {
 public:
  explicit Connection(const config::Settings& settings);

  kafka::KafkaLog& log() { return *log_; }
  Admin& admin() { return log_->admin(); }
  kafka::Maintenance& maintenance() { return *maintenance_; }
  Logger& logger() { return silence_; }

  // Repeats the call while it answers `retry`, for startup.timeout.ms and `extra`. Throws Error
  // unless it comes to succeed.
  void insist(const std::function<Status()>& call, Duration extra = Duration(0));
  // The same for a call that gives a Result.
  template <class Call>
  auto ask(const Call& call, Duration extra = Duration(0)) {
    decltype(call()) result;
    insist([&] { return (result = call()).status; }, extra);
    return std::move(result.value);
  }

  // Waits until they are gone.
  void delete_topics(std::span<const std::string> names);

 private:
  // What matters of librdkafka's log is in the errors too.
  struct Silence final : Logger {
    void write(Severity /*severity*/, std::string_view /*message*/) override {}
  };

  Silence silence_;
  Duration patience_;
  std::unique_ptr<kafka::KafkaLog> log_;
  std::unique_ptr<kafka::Maintenance> maintenance_;
};

std::vector<TopicPartition> partitions_of(const std::string& topic, std::int32_t count);

}  // namespace weir::admin
