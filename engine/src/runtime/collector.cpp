#include "runtime/collector.hpp"

#include <fmt/format.h>

#include "support/time.hpp"

namespace weir {
namespace {

std::size_t footprint_of(const RecordView& record) {
  constexpr std::size_t overhead = 128;
  std::size_t bytes = overhead + record.key.value_or("").size() + record.value.value_or("").size();
  for (const Header& header : record.headers)
    bytes += header.name.size() + (header.value ? header.value->size() : 0);
  return bytes;
}

}  // namespace

Collector::Collector(Producer& producer, const Layout& layout, Clock& clock, Logger& logger)
    : producer_(producer),
      layout_(layout),
      clock_(clock),
      logger_(logger),
      routes_(layout.topics().size()) {}

void Collector::send(TopicId topic, std::int32_t partition, const RecordView& record) {
  if (!failure_.ok()) return;
  has_sent_ = true;
  RecordView stamped = record;
  if (stamped.timestamp < 0) stamped.timestamp = clock_.wall();
  warn_if_too_old(topic, stamped.timestamp);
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
  return producer_.acknowledged_end(handle_of(topic), partition);
}

TopicHandle Collector::handle_of(TopicId topic) {
  std::optional<TopicHandle>& handle = routes_[topic].handle;
  if (!handle) handle = producer_.topic(layout_.topic(topic).name);
  return *handle;
}

// A record that the producer refuses would not fail the transaction, so the refusal must be kept.
bool Collector::offer(TopicId topic, std::int32_t partition, const RecordView& record) {
  Status status = producer_.send(handle_of(topic), partition, record);
  if (status.outcome == Outcome::retry) return false;
  if (!status.ok()) failure_ = std::move(status);
  return true;
}

// Brokers count retention from a record's own timestamp, so replayed history can vanish at once.
void Collector::warn_if_too_old(TopicId topic, Timestamp timestamp) {
  const TopicLayout& layout = layout_.topic(topic);
  if (layout.role != TopicRole::changelog || !layout.retention ||
      routes_[topic].warned_of_retention || after(timestamp, *layout.retention) >= clock_.wall()) {
    return;
  }
  routes_[topic].warned_of_retention = true;
  logger_.write(
      Severity::warning,
      fmt::format(
          "changelog '{}' gets records (timestamp {}) that are older than its retention of {} "
          "ms. The broker may delete them at once, and a restore would then lose open "
          "windows. Raise the topic's retention.ms; for a new application, set "
          "windowstore.changelog.additional.retention.ms (-1 keeps all).",
          layout.name, timestamp, layout.retention->count()));
}

}  // namespace weir
