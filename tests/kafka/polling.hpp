// Waiting on the real clock, for tests that have no LogWorld.
#pragma once

#include <chrono>
#include <functional>
#include <stdexcept>

#include "adapters/kafka/kafka_log.hpp"

namespace weir::contract {

inline void poll_until(kafka::KafkaLog& log, const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("gave up waiting");
    log.wait(Duration(10));
  }
}

// Repeats `call` while it answers `retry`.
inline Status poll_until_done(kafka::KafkaLog& log, const std::function<Status()>& call) {
  Status status;
  poll_until(log, [&] { return (status = call()).outcome != Outcome::retry; });
  return status;
}

}  // namespace weir::contract
