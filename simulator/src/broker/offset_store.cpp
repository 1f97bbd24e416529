#include "broker/offset_store.hpp"

#include <algorithm>

#include "base/time.hpp"

namespace weir::broker {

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
  if (found == stored_.end() || has_expired(group, found->second)) return std::nullopt;
  return found->second.offset;
}

std::optional<CommittedOffset> OffsetStore::last_committed(const std::string& group,
                                                           const TopicPartition& partition) const {
  const auto found = stored_.find({group, partition});
  return found == stored_.end() ? std::nullopt : std::optional(found->second.offset);
}

void OffsetStore::delete_group(const std::string& group) {
  for (auto& [key, stored] : stored_) stored.gone = stored.gone || key.first == group;
}

void OffsetStore::forget_topic(const std::string& topic) {
  std::erase_if(stored_, [&](const auto& entry) { return entry.first.second.topic == topic; });
  std::erase_if(staged_,
                [&](const Staged& staged) { return staged.offset.partition.topic == topic; });
}

void OffsetStore::set_subscribed(const std::string& group, std::set<std::string> topics) {
  for (auto& [key, stored] : stored_) {
    stored.gone = has_expired(key.first, stored);
    if (key.first == group && topics.empty() && is_subscribed(group, stored))
      stored.kept_since = scheduler_.now();
  }
  subscribed_[group] = std::move(topics);
}

bool OffsetStore::is_subscribed(const std::string& group, const Stored& stored) const {
  const auto topics = subscribed_.find(group);
  return topics != subscribed_.end() && topics->second.contains(stored.offset.partition.topic);
}

bool OffsetStore::has_expired(const std::string& group, const Stored& stored) const {
  return stored.gone || (!is_subscribed(group, stored) &&
                         after(stored.kept_since, retention_) <= scheduler_.now());
}

}  // namespace weir::broker
