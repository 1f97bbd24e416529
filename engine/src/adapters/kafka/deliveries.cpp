#include "adapters/kafka/deliveries.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "adapters/kafka/rdkafka/error_classes.hpp"

namespace weir::kafka {
namespace {

// One failure drags others along, and their reports can come first. The highest rank is the cause.
int rank_of(rd_kafka_resp_err_t code) {
  if (code == RD_KAFKA_RESP_ERR__PURGE_QUEUE || code == RD_KAFKA_RESP_ERR__PURGE_INFLIGHT) return 1;
  return lost_work(code, {}).outcome == Outcome::refused ? 3 : 2;
}

}  // namespace

Deliveries::Deliveries(Ends ends) : ends_(std::move(ends)) {}

void Deliveries::note(rd_kafka_event_t* reports) {
  // Acknowledgements come one partition's batch at a time and in order, so the last one suffices.
  const rd_kafka_message_t* last = nullptr;
  while (const rd_kafka_message_t* report = rd_kafka_event_message_next(reports)) {
    if (report->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
      note_failure(*report);
    } else if (report->offset >= 0) {
      last = report;
    }
  }
  if (last == nullptr) return;
  const std::scoped_lock lock(mutex_);
  ends_[{rd_kafka_topic_name(last->rkt), last->partition}] = last->offset + 1;
}

void Deliveries::note_failure(const rd_kafka_message_t& report) {
  const int rank = rank_of(report.err);
  const std::scoped_lock lock(mutex_);
  failed_topics_.emplace(rd_kafka_topic_name(report.rkt));
  if (rank <= failure_rank_) return;
  failure_rank_ = rank;
  failure_ = lost_work(report.err,
                       fmt::format("cannot write to {}[{}]: {}", rd_kafka_topic_name(report.rkt),
                                   report.partition, rd_kafka_err2str(report.err)));
  failed_ = true;
}

std::optional<Offset> Deliveries::end_of(const TopicPartition& partition) const {
  const std::scoped_lock lock(mutex_);
  const auto found = ends_.find(partition);
  if (found == ends_.end()) return std::nullopt;
  return found->second;
}

Deliveries::Ends Deliveries::ends() const {
  const std::scoped_lock lock(mutex_);
  return ends_;
}

Status Deliveries::failure() const {
  const std::scoped_lock lock(mutex_);
  return failure_;
}

std::set<std::string> Deliveries::failed_topics() const {
  const std::scoped_lock lock(mutex_);
  return failed_topics_;
}

void Deliveries::forget_failure() {
  const std::scoped_lock lock(mutex_);
  failure_ = {};
  failure_rank_ = 0;
  failed_topics_.clear();
  failed_ = false;
}

}  // namespace weir::kafka
