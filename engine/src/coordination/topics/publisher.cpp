#include "coordination/topics/publisher.hpp"

namespace weir::coordination {

Publisher::Publisher(Log& log, Clock& clock, const std::string& client_name, TopicPartition topic)
    : log_(log), clock_(clock), client_name_(client_name), topic_(std::move(topic)) {}

void Publisher::publish(Bytes key, Bytes value) {
  message_ = {.key = std::move(key), .value = std::move(value)};
  state_ = producer_ ? State::sending : State::connecting;
}

Progress Publisher::step() {
  if (done()) return Progress::idle;
  const Status status = advance();
  if (status.ok()) return Progress::worked;
  if (status.outcome == Outcome::refused)
    throw_if_refused(status, "write to topic '" + topic_.topic + "'");
  if (status.outcome != Outcome::retry) {
    producer_.reset();
    state_ = State::connecting;
  }
  return Progress::blocked;
}

Status Publisher::advance() {
  if (!producer_) producer_ = log_.make_producer({.name = client_name_});
  Status status;
  if (state_ == State::connecting) {
    status = producer_->init();
    if (status.ok()) state_ = State::sending;
  } else if (state_ == State::sending) {
    message_.timestamp = clock_.wall();
    status = producer_->send(producer_->topic(topic_.topic), topic_.partition, message_.view());
    if (status.ok()) state_ = State::flushing;
  } else {
    status = producer_->flush();
    if (status.ok()) state_ = State::done;
  }
  return status;
}

}  // namespace weir::coordination
