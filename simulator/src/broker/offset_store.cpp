#include "broker/offset_store.hpp"

#include <algorithm>
#include <chrono>

#include "support/time.hpp"

namespace weir::sim {
namespace {

constexpr Duration offset_retention = std::chrono::days(7);

}  // namespace

Status OffsetStore::check(std::span<const CommittedOffset> offsets) {
  for (const CommittedOffset& offset : offsets) {
    if (offset.metadata.size() > max_offset_metadata) {
      return Status::refused("the offset metadata for topic '" + offset.partition.topic +
                             "' is too large");
    }
  }
  return {};
}

void OffsetStore::commit(const std::string& group, std::span<const CommittedOffset> offsets) {
  for (const CommittedOffset& offset : offsets) {
    scheduler_.trace().note("offset {} of {}/{} is committed", offset.offset,
                            offset.partition.topic, offset.partition.partition);
    scheduler_.trace().mix(offset.metadata);
    stored_.insert_or_assign({group, offset.partition}, Stored{offset, scheduler_.now()});
  }
}

void OffsetStore::stage(const std::string& group, std::span<const CommittedOffset> offsets,
                        const Verdict* transaction) {
  for (const CommittedOffset& offset : offsets) staged_.push_back({group, offset, transaction});
}

void OffsetStore::mark(const Verdict* transaction) {
  for (const Staged& staged : staged_) {
    if (staged.transaction == transaction && *transaction == Verdict::committed) {
      commit(staged.group, {&staged.offset, 1});
    }
  }
  std::erase_if(staged_, [&](const Staged& staged) { return staged.transaction == transaction; });
}

bool OffsetStore::is_pending(const std::string& group, const TopicPartition& partition) const {
  return std::ranges::any_of(staged_, [&](const Staged& staged) {
    return staged.group == group && staged.offset.partition == partition;
  });
}

std::optional<CommittedOffset> OffsetStore::fetch(const std::string& group,
                                                  const TopicPartition& partition) const {
  const auto found = stored_.find({group, partition});
  if (found == stored_.end() ||
      after(found->second.committed_at, offset_retention) <= scheduler_.now()) {
    return std::nullopt;
  }
  return found->second.offset;
}

}  // namespace weir::sim
