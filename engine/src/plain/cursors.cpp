#include "plain/cursors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace weir::plain {
namespace {

std::string gap_in_words(const std::string& group, const TopicPartition& partition, Offset position,
                         const OffsetRange& log) {
  const std::string place = fmt::format("group '{}' is at offset {} of {}/{}", group, position,
                                        partition.topic, partition.partition);
  if (position < log.start) {
    return fmt::format("{}, whose log starts at {}: offsets {} to {} were deleted unread.", place,
                       log.start, position, log.start - 1);
  }
  return fmt::format(
      "{}, whose log starts at {} and ends at {}: the log was truncated or made again, or never "
      "had that offset.",
      place, log.start, log.end);
}

}  // namespace

Cursors::Cursors(detail::LoopEnvironment& environment, const ConsumerSettings& settings)
    : environment_(environment),
      settings_(settings),
      fetcher_(environment.log().make_consumer(settings.subscription.client_id)) {}

void Cursors::assign(const Partitions& partitions) {
  cursors_.clear();
  for (const TopicPartition& partition : partitions) cursors_.try_emplace(partition);
}

Partitions Cursors::partitions() const {
  const auto keys = std::views::keys(cursors_);
  return {keys.begin(), keys.end()};
}

Cursors::Cursor& Cursors::at(const TopicPartition& partition) {
  const auto found = cursors_.find(partition);
  if (found != cursors_.end()) return found->second;
  throw Error(
      fmt::format("{}/{} is not assigned to this consumer. Partitions come and go inside poll(); a "
                  "RebalanceListener is told.",
                  partition.topic, partition.partition));
}

void Cursors::seek(const TopicPartition& partition, Offset offset) {
  Cursor& cursor = at(partition);
  if (offset < 0) throw Error(fmt::format("cannot seek to the negative offset {}", offset));
  cursor.reader.reset();
  cursor.reader = fetcher_->open(partition, offset);
}

void Cursors::seek(const Partitions& partitions, Origin origin) {
  for (const TopicPartition& partition : partitions) at(partition);
  for (const TopicPartition& partition : partitions) {
    at(partition).origin = origin;
    at(partition).reader.reset();
  }
}

void Cursors::set_paused(const Partitions& partitions, bool paused) {
  for (const TopicPartition& partition : partitions) at(partition);
  for (const TopicPartition& partition : partitions) at(partition).paused = paused;
}

Partitions Cursors::waiting_for(Origin origin) const {
  Partitions waiting;
  for (const auto& [partition, cursor] : cursors_) {
    if (!cursor.reader && cursor.origin == origin) waiting.push_back(partition);
  }
  return waiting;
}

bool Cursors::all_located() const {
  return std::ranges::all_of(cursors_, [](const auto& each) { return bool{each.second.reader}; });
}

void Cursors::reset(Cursor& cursor, Reset how, std::string problem) {
  cursor.origin = how == Reset::earliest ? Origin::beginning : Origin::end;
  if (how == Reset::none) cursor.origin = Origin::nowhere;
  cursor.problem = std::move(problem);
}

Status Cursors::locate() {
  Status first_failure = locate_committed();
  // `outside` goes first, since its reset can lead to either of the others.
  for (const Origin origin : {Origin::outside, Origin::beginning, Origin::end}) {
    if (Status status = locate_in_log(origin); first_failure.ok())
      first_failure = std::move(status);
  }
  return first_failure;
}

Status Cursors::locate_in_log(Origin origin) {
  const Partitions asked = waiting_for(origin);
  if (asked.empty()) return {};
  auto ranges = environment_.log().admin().offset_ranges(asked);
  if (!ranges.ok()) return std::move(ranges.status);
  for (std::size_t i = 0; i < asked.size(); ++i) {
    if (origin != Origin::outside) {
      seek(asked[i], origin == Origin::beginning ? ranges.value[i].start : ranges.value[i].end);
      continue;
    }
    Cursor& cursor = at(asked[i]);
    const std::string gap =
        gap_in_words(settings_.subscription.group, asked[i], cursor.lost_position, ranges.value[i]);
    if (settings_.out_of_range != Reset::none)
      environment_.warn(gap + " It goes on where auto.offset.reset says.");
    reset(cursor, settings_.out_of_range,
          gap + " To go on, seek, or set auto.offset.reset to earliest or latest.");
  }
  return {};
}

Status Cursors::locate_committed() {
  const Partitions asked = waiting_for(Origin::committed);
  if (asked.empty()) return {};
  auto found = environment_.log().admin().committed_offsets(settings_.subscription.group, asked);
  if (!found.ok()) return std::move(found.status);
  for (std::size_t i = 0; i < asked.size(); ++i) {
    if (const std::optional<CommittedOffset>& committed = found.value[i]) {
      seek(asked[i], committed->offset);
    } else {
      reset(
          at(asked[i]), settings_.without_offset,
          fmt::format("group '{}' has no offset for {}/{}, and auto.offset.reset is none. It never "
                      "committed one, or was away for longer than the brokers keep offsets.",
                      settings_.subscription.group, asked[i].topic, asked[i].partition));
    }
  }
  return {};
}

void Cursors::require_origins(const TopicPartition* only) const {
  Partitions unlocated = waiting_for(Origin::nowhere);
  if (only != nullptr) std::erase_if(unlocated, [&](const auto& each) { return each != *only; });
  if (unlocated.empty()) return;
  std::string what;
  for (const TopicPartition& partition : unlocated)
    what += (what.empty() ? "" : "\n") + cursors_.at(partition).problem;
  throw NoOffset(what, std::move(unlocated));
}

std::optional<Offset> Cursors::position(const TopicPartition& partition) {
  const Cursor& cursor = at(partition);
  return cursor.reader ? std::optional(cursor.reader->position()) : std::nullopt;
}

Offsets Cursors::positions() const {
  Offsets offsets;
  for (const auto& [partition, cursor] : cursors_) {
    if (cursor.reader) offsets.emplace_hint(offsets.end(), partition, cursor.reader->position());
  }
  return offsets;
}

std::vector<Message> Cursors::take() {
  std::vector<Message> messages;
  if (cursors_.empty()) return messages;
  // Each poll begins at another partition, so that a busy one starves no other.
  auto each = std::next(cursors_.begin(), static_cast<std::ptrdiff_t>(polls_ % cursors_.size()));
  for (std::size_t left = cursors_.size(); left > 0; --left) {
    const std::size_t before = messages.size();
    try {
      take_from(each->first, each->second, messages);
    } catch (const Error& error) {
      // Otherwise the reader refuses again at the next poll.
      if (messages.empty()) throw ClientError(error.what());
    }
    if (messages.size() > before)
      environment_.delivered(each->first, messages[before].offset, messages.back().offset);
    if (++each == cursors_.end()) each = cursors_.begin();
  }
  if (!messages.empty()) ++polls_;
  return messages;
}

void Cursors::take_from(const TopicPartition& partition, Cursor& cursor,
                        std::vector<Message>& messages) {
  while (cursor.reader && !cursor.paused && messages.size() < settings_.max_poll_records) {
    const ReadState state = cursor.reader->next();
    if (state == ReadState::out_of_range) {
      cursor.lost_position = cursor.reader->position();
      seek({partition}, Origin::outside);
    }
    if (state != ReadState::record) return;
    const RecordView& record = cursor.reader->record();
    messages.push_back({.topic = partition.topic,
                        .key = std::optional<Bytes>(record.key),
                        .value = std::optional<Bytes>(record.value),
                        .partition = partition.partition,
                        .timestamp = record.timestamp,
                        .headers = {record.headers.begin(), record.headers.end()},
                        .offset = record.offset});
  }
}

}  // namespace weir::plain
