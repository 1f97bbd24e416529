// The log's contract suite on the real cluster that WEIR_TEST_BROKERS names.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "adapters/kafka/kafka_log.hpp"

namespace weir::contract {

// Throws if WEIR_TEST_BROKERS is not set: a test that needs a broker never passes without one.
std::string test_brokers();

inline kafka::KafkaSettings settings_for(const std::string& brokers) {
  return {.common = {{"bootstrap.servers", brokers}}};
}

class RecordingLogger final : public Logger {
 public:
  void write(Severity /*severity*/, std::string_view message) override {
    const std::scoped_lock lock(mutex_);
    lines_.emplace_back(message);
  }

  std::vector<std::string> lines() const {
    const std::scoped_lock lock(mutex_);
    return lines_;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> lines_;
};

}  // namespace weir::contract
