#include "broker/partition.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/time.hpp"

namespace weir::broker {

Offset Partition::last_stable_offset() const {
  return unmarked_.empty() ? high_watermark() : unmarked_.begin()->first;
}

Offset Partition::append(Record record, const Verdict* transaction, WriteTag tag,
                         std::optional<Timestamp> append_time) {
  record.timestamp = append_time.value_or(record.timestamp);
  const Offset offset = high_watermark();
  const auto is_this = [&](const auto& open) { return open.second == transaction; };
  if (transaction != nullptr && std::ranges::none_of(unmarked_, is_this)) {
    unmarked_.emplace(offset, transaction);
  }
  entries_.push_back({.record = std::move(record),
                      .transaction = transaction,
                      .tag = tag,
                      .written_as = ++records_written_,
                      .leader_epoch = static_cast<std::int32_t>(epoch_ends_.size()),
                      .stamped = append_time.has_value()});
  if (unmarked_.empty()) grown_.notify();
  return offset;
}

void Partition::append_marker(const Verdict* transaction, Timestamp now) {
  entries_.push_back({.record = {.timestamp = now},
                      .transaction = transaction,
                      .leader_epoch = static_cast<std::int32_t>(epoch_ends_.size()),
                      .marker = true});
  std::erase_if(unmarked_, [&](const auto& open) { return open.second == transaction; });
  grown_.notify();
}

void Partition::delete_before(Offset offset) {
  start_ = std::clamp(offset, start_, high_watermark());
  grown_.notify();
}

void Partition::apply_retention(Timestamp now, std::optional<Duration> age,
                                std::optional<std::int64_t> bytes) {
  const auto size_of = [](const LogEntry& entry) {
    return entry.compacted ? 0 : static_cast<std::int64_t>(batch_size(entry.record.view()));
  };
  std::int64_t left = 0;
  for (Offset offset = start_; offset < high_watermark(); ++offset) left += size_of(at(offset));
  Offset keep = start_;
  for (; keep < high_watermark(); ++keep) {
    const Timestamp time = at(keep).record.timestamp;
    const bool too_old = age && time >= 0 && after(time, *age) < now;
    left -= size_of(at(keep));
    if (!too_old && (!bytes || left < *bytes)) break;
  }
  if (keep > start_) delete_before(keep);
}

void Partition::truncate(Offset end, Partition& lost) {
  // Readers and the journal point at entries, which stay in place.
  lost.entries_ = std::exchange(entries_, {});
  for (std::size_t offset = 0; std::cmp_less(offset, end); ++offset) {
    entries_.push_back(lost.entries_[offset]);
    lost.entries_[offset].marker = true;
  }
  unmarked_.erase(unmarked_.lower_bound(end), unmarked_.end());
  start_ = std::min(start_, end);
  for (Offset& epoch_end : epoch_ends_) epoch_end = std::min(epoch_end, end);
  epoch_ends_.push_back(end);
  grown_.notify();
}

bool Partition::has_diverged(Offset position, std::int32_t epoch) const {
  return epoch >= 0 && epoch < std::ssize(epoch_ends_) &&
         position > epoch_ends_[static_cast<std::size_t>(epoch)];
}

void Partition::compact(Timestamp now, Duration tombstone_retention) {
  std::set<BytesView> later_keys;
  for (auto offset = static_cast<std::size_t>(last_stable_offset()); offset-- > 0;) {
    LogEntry& entry = entries_[offset];
    if (entry.compacted || entry.marker) continue;
    const std::optional<Bytes>& key = entry.record.key;
    if (!entry.committed() || !key || !later_keys.insert(*key).second) {
      entry.compacted = true;
    } else if (!entry.record.value) {
      entry.compacted = entry.cleaned_at && after(*entry.cleaned_at, tombstone_retention) <= now;
      entry.cleaned_at = entry.cleaned_at.value_or(now);
    }
  }
}

}  // namespace weir::broker
