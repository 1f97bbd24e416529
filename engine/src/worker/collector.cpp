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

  if (holding_ || !backlog_.empty() || !offer(topic, partition, stamped)) {
    backlog_.push_back({topic, partition, Record::copy_of(stamped)});
    backlog_bytes_ += footprint_of(stamped);
  }
}

Status Collector::drain() {
  while (failure_.ok() && !backlog_.empty()) {
    const Waiting& first = backlog_.front();
    if (!offer(first.topic, first.partition, first.record.view())) {
      return Status::retry("the producer's queue is full");
    }
    backlog_bytes_ -= footprint_of(first.record.view());
    backlog_.pop_front();
  }
  return failure_;
}

void Collector::forget() {
  backlog_.clear();
  backlog_bytes_ = 0;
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
