#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "adapters/kafka/kafka_log.hpp"
#include "config/settings.hpp"

namespace weir::admin {

// A command's connection to a cluster. Unlike the engine, a command can block until it has its
// answers.
class Connection {
 public:
  explicit Connection(const config::Settings& settings);

  kafka::KafkaLog& log() { return *log_; }
  kafka::KafkaAdmin& admin() { return log_->admin(); }
  Logger& logger() { return logger_; }

  // Repeats the call while it returns `retry`, for startup.timeout.ms plus `extra`. Throws Error
  // unless it succeeds.
  void retry(const std::function<Status()>& call, Duration extra = Duration(0));
  // Like retry(), for a call that gives a Result. Returns the result's value.
  template <class Call>
  auto fetch(const Call& call, Duration extra = Duration(0)) {
    decltype(call()) result;
    retry([&] { return (result = call()).status; }, extra);
    return std::move(result.value);
  }

  // Returns once the topics no longer appear in the metadata.
  void delete_topics(std::span<const std::string> names);

 private:
  // librdkafka's log is dropped, since the errors repeat what matters of it.
  struct NullLogger final : Logger {
    void write(Severity /*severity*/, std::string_view /*message*/) override {}
  };

  NullLogger logger_;
  Duration timeout_;
  std::unique_ptr<kafka::KafkaLog> log_;
};

}  // namespace weir::admin
