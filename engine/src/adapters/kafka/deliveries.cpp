#include "adapters/kafka/deliveries.hpp"

#include <fmt/format.h>

#include "adapters/kafka/rdkafka/error_classes.hpp"

namespace weir::kafka {
namespace {

// One failure drags others along, and their reports can come first. The highest rank is the cause.
int rank_of(rd_kafka_resp_err_t code) {
  if (code == RD_KAFKA_RESP_ERR__PURGE_QUEUE || code == RD_KAFKA_RESP_ERR__PURGE_INFLIGHT) return 1;
  return lost_work(code, {}).outcome == Outcome::refused ? 3 : 2;
}

}  // namespace

// A partition's acknowledgements come in order.
void Deliveries::note_acknowledged(const rd_kafka_message_t& message) {
  if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR || message.offset < 0) return;
  static_cast<std::atomic<Offset>*>(message._private)
      ->store(message.offset + 1, std::memory_order_release);
}

void Deliveries::note_failures(rd_kafka_event_t* reports) {
  while (const rd_kafka_message_t* report = rd_kafka_event_message_next(reports)) {
    if (report->err == RD_KAFKA_RESP_ERR_NO_ERROR) continue;
    const int rank = rank_of(report->err);
    const char* const topic = rd_kafka_topic_name(report->rkt);
    const auto failures = failures_.lock();
    failures->topics.emplace(topic);
    if (rank <= failures->rank) continue;
    failures->rank = rank;
    failures->cause =
        lost_work(report->err, fmt::format("cannot write to {}[{}]: {}", topic, report->partition,
                                           rd_kafka_err2str(report->err)));
    failed_ = true;
  }
}

std::optional<Offset> Deliveries::acknowledged_end(TopicHandle topic,
                                                   std::int32_t partition) const {
  const auto found = ends_.find(key_of(topic, partition));
  const Offset end = found == ends_.end() ? 0 : found->second.load();
  return end > 0 ? std::optional(end) : std::nullopt;
}

void Deliveries::copy_ends_of(const Deliveries& other) {
  for (const auto& [key, end] : other.ends_) ends_[key] = end.load();
}

void Deliveries::forget_failures() {
  const auto failures = failures_.lock();
  *failures = {};
  failed_ = false;
}

}  // namespace weir::kafka
