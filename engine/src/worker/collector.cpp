#include "worker/collector.hpp"

namespace weir::worker {

Collector::Collector(std::unique_ptr<Producer> producer, const Layout& layout, Clock& clock)
    : operators::Outbox(WriteRules()),
      producer_(std::move(producer)),
      layout_(layout),
      clock_(clock),
      handles_(layout.topics().size()) {}

void Collector::send(TopicId topic, std::int32_t partition, const RecordView& record) {
  if (!failure_.ok()) return;
  has_sent_ = true;
  RecordView stamped = record;
  if (stamped.timestamp < 0) stamped.timestamp = clock_.wall();

  if (is_ahead_) {
    ahead_.push(topic, partition, stamped);
  } else if (holding_ || !backlog_.empty() || !offer(topic, partition, stamped)) {
    backlog_.push(topic, partition, stamped);
  }
}

Status Collector::drain() {
  for (; failure_.ok() && !backlog_.empty(); backlog_.pop()) {
    const RecordQueue::Entry& first = backlog_.front();
    if (!offer(first.topic, first.partition, first.record.view()))
      return Status::retry("the producer's queue is full");
  }
  backlog_.clear();
  return failure_;
}

void Collector::note_commit() {
  std::swap(backlog_, ahead_);
  has_sent_ = !backlog_.empty();
}

void Collector::note_abort() {
  backlog_.clear();
  ahead_.clear();
  has_sent_ = false;
  failure_ = {};
}

std::optional<Offset> Collector::acknowledged_end(TopicId topic, std::int32_t partition) {
  return producer_->acknowledged_end(handle_of(topic), partition);
}

TopicHandle Collector::handle_of(TopicId topic) {
  std::optional<TopicHandle>& handle = handles_[topic];
  if (!handle) handle = producer_->topic(layout_.topic(topic).name);
  return *handle;
}

// A record that the producer refuses would not fail the transaction, so the refusal must be kept.
bool Collector::offer(TopicId topic, std::int32_t partition, const RecordView& record) {
  Status status = producer_->send(handle_of(topic), partition, record);
  if (status.outcome == Outcome::retry) return false;
  if (!status.ok()) failure_ = std::move(status);
  return true;
}

}  // namespace weir::worker
