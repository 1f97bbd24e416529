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

  if (holding_ || !backlog_.empty() || !offer(topic, partition, stamped))
    add_to_backlog(topic, partition, stamped);
}

void Collector::add_to_backlog(TopicId topic, std::int32_t partition, RecordView record) {
  if (record.key) record.key = backlog_arena_.copy(*record.key);
  if (record.value) record.value = backlog_arena_.copy(*record.value);
  if (!record.headers.empty())
    record.headers = backlog_headers_.emplace_back(record.headers.begin(), record.headers.end());
  backlog_.push_back({topic, partition, record});
  backlog_bytes_ += footprint_of(record);
}

Status Collector::drain() {
  if (backlog_.empty()) return failure_;
  for (; failure_.ok() && drained_ < backlog_.size(); ++drained_) {
    const Waiting& first = backlog_[drained_];
    if (!offer(first.topic, first.partition, first.record))
      return Status::retry("the producer's queue is full");
  }
  clear_backlog();
  return failure_;
}

void Collector::clear_backlog() {
  backlog_.clear();
  backlog_arena_.clear();
  backlog_headers_ = std::vector<Headers>();
  drained_ = backlog_bytes_ = 0;
}

void Collector::forget() {
  if (!backlog_.empty()) clear_backlog();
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
