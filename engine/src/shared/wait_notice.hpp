#pragma once

#include <fmt/format.h>

#include <string>

#include "base/time.hpp"
#include "ports/environment.hpp"
#include "weir/topic_partition.hpp"

namespace weir::shared {

// Says what a reader waits for at `offset`. At the last stable offset, that is a transaction.
inline std::string awaited_in(const TopicPartition& partition, Offset offset, bool at_stable_end) {
  return fmt::format(
      "{} at offset {} of topic '{}', partition {}",
      at_stable_end ? "the end of an open transaction" : "the brokers to send what is", offset,
      partition.topic, partition.partition);
}

// Logs what something waits for, once that has lasted longer than ordinary waits do.
class WaitNotice {
 public:
  WaitNotice(Clock& clock, Logger& logger) : clock_(clock), logger_(logger) {}

  // `in_words()` gives the line, and is called only when that is due.
  template <class Words>
  void waiting(const Words& in_words) {
    const Timestamp now = clock_.steady();
    if (due_at_ == never) due_at_ = after(now, ordinary_wait);
    if (logged_ || now < due_at_) return;
    logged_ = true;
    logger_.write(Severity::recovery, in_words());
  }
  void end() {
    due_at_ = never;
    logged_ = false;
  }

  bool overdue() const { return logged_; }
  // By the steady clock.
  Timestamp deadline() const { return logged_ ? never : due_at_; }

 private:
  static constexpr Duration ordinary_wait{3'000};

  Clock& clock_;
  Logger& logger_;
  Timestamp due_at_ = never;
  bool logged_ = false;
};

}  // namespace weir::shared
