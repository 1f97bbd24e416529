#include "coordination/purger.hpp"

#include <utility>

namespace weir::coordination {

void Purger::note(const std::map<TopicPartition, Offset>& committed) {
  for (const auto& [partition, offset] : committed) {
    if (std::exchange(noted_[partition], offset) != offset) pending_[partition] = offset;
  }
  if (due_at_ == never && !pending_.empty()) due_at_ = after(ports_.clock.steady(), interval_);
}

bool Purger::make_due() {
  if (!pending_.empty()) due_at_ = ports_.clock.steady();
  return !pending_.empty();
}

Progress Purger::step() {
  if (ports_.clock.steady() < due_at_) return Progress::idle;
  const Status status = ports_.log.admin().delete_records(std::exchange(pending_, {}));
  due_at_ = never;
  // Nothing waits for a purge, so one that fails is left to the next commit's.
  if (!status.ok()) noted_.clear();
  if (status.outcome == Outcome::refused && !std::exchange(warned_, true)) {
    ports_.logger.write(
        Severity::warning,
        "repartition topics and window changelogs will grow without end: " + status.message);
  }
  return Progress::worked;
}

}  // namespace weir::coordination
