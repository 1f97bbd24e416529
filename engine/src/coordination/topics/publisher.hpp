#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/progress.hpp"
#include "ports/ports.hpp"

namespace weir::coordination {

// Writes messages to a control topic, outside any transaction, and repeats each until it is in the
// log. (A dead writer's open transaction would hold up every reader of the topic.)
class Publisher {
 public:
  Publisher(Log& log, Clock& clock, const std::string& client_name, TopicPartition topic);

  // Only when done().
  void publish(Bytes key, Bytes value);
  Progress step();
  bool done() const { return state_ == State::done; }

 private:
  enum class State : std::uint8_t { done, connecting, sending, flushing };

  Status advance();

  Log& log_;
  Clock& clock_;
  std::string client_name_;
  TopicPartition topic_;
  std::unique_ptr<Producer> producer_;
  State state_ = State::done;
  Record message_;
};

}  // namespace weir::coordination
