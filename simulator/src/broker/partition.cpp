#include "broker/partition.hpp"

#include <algorithm>
#include <set>

#include "support/time.hpp"

namespace weir::sim {

Offset Partition::last_stable_offset() const {
  return unmarked_.empty() ? high_watermark() : unmarked_.begin()->first;
}

Offset Partition::append(Record record, const Verdict* transaction, WriteTag tag) {
  const Offset offset = high_watermark();
  const auto is_this = [&](const auto& open) { return open.second == transaction; };
  if (transaction != nullptr && std::ranges::none_of(unmarked_, is_this)) {
    unmarked_.emplace(offset, transaction);
  }
  entries_.push_back({.record = std::move(record),
                      .transaction = transaction,
                      .tag = tag,
                      .written_as = ++records_written_});
  if (unmarked_.empty()) grown_.notify();
  return offset;
}

void Partition::append_marker(const Verdict* transaction) {
  entries_.push_back({.transaction = transaction, .marker = true});
  std::erase_if(unmarked_, [&](const auto& open) { return open.second == transaction; });
  grown_.notify();
}

void Partition::delete_before(Offset offset) {
  start_ = std::clamp(offset, start_, high_watermark());
  grown_.notify();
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

}  // namespace weir::sim
