#include "runtime/owned_task.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace weir {

OwnedTask::OwnedTask(Tenure tenure, const std::string& worker, const Shared& shared)
    : tenure_(tenure),
      shared_(shared),
      disk_(tenure.task, shared.layout, shared.ports),
      outside_(tenure.task, shared.globals, shared.ports),
      task_(tenure.task, {shared.layout, disk_.database(), shared.cache_budget, shared.collector,
                          shared.ports.observer, outside_, shared.settings.skips_undecodable}),
      inputs_(task_, shared.layout, shared.input_consumer, shared.ports,
              shared.settings.max_task_idle),
      retries_(shared.settings.task_timeout, shared.ports.clock, shared.ports.logger) {
  shared_.ports.observer.task_opened(tenure.task, worker, tenure.epoch);
}

OwnedTask::~OwnedTask() { shared_.ports.observer.task_closed(tenure_.task); }

Progress OwnedTask::prepare() {
  switch (state_) {
    case State::fetching_offsets:
      return fetch_offsets();
    case State::fetching_ends:
      return fetch_ends();
    case State::restoring:
      return restore();
    case State::running:
      break;
  }
  return reopen_inputs();
}

// This waits for the last owner's final transaction, so it must come before the changelogs' ends.
Progress OwnedTask::fetch_offsets() {
  const auto offsets = shared_.ports.log.admin().committed_offsets(shared_.layout.application_id(),
                                                                   inputs_.partitions());
  if (!succeeded(offsets.status, "fetch the committed offsets")) return Progress::blocked;
  std::vector<OffsetMetadata> metadata(offsets.value.size());
  for (std::size_t input = 0; input < offsets.value.size(); ++input) {
    const std::optional<CommittedOffset>& committed = offsets.value[input];
    if (!committed) continue;
    inputs_.resume_at(input, committed->offset);
    metadata[input] = OffsetMetadata::decode(committed->metadata).value_or(OffsetMetadata());
    has_offsets_ = true;
  }
  task_.load(metadata);
  state_ = State::fetching_ends;
  return Progress::worked;
}

Progress OwnedTask::fetch_ends() {
  std::vector<TopicPartition> partitions;
  for (const auto& store : task_.stores()) {
    if (store->spec().logged)
      partitions.push_back(shared_.layout.changelog_partition(tenure_.task, store->id()));
  }
  const std::size_t stores = partitions.size();
  partitions.insert(partitions.end(), inputs_.partitions().begin(), inputs_.partitions().end());
  partitions.push_back(shared_.layout.control(TopicRole::advances));
  const auto ranges = shared_.ports.log.admin().offset_ranges(partitions);
  if (!succeeded(ranges.status, "find the ends of a task's topics")) return Progress::blocked;

  const std::span<const OffsetRange> all(ranges.value);

  inputs_.open(all.subspan(stores, inputs_.partitions().size()));
  committed_ = next_offsets();
  advances_end_ = all.back().end;
  // Past the end, the place is one in an earlier topic of that name.
  if (task_.next_advance() > advances_end_) task_.next_advance() = 0;
  restorer_ = std::make_unique<Restorer>(task_, disk_, shared_.layout, shared_.ports.observer,
                                         shared_.restore_consumer, all.first(stores));
  state_ = State::restoring;
  return Progress::worked;
}

Progress OwnedTask::restore() {
  if (restorer_->overtaken()) {
    restorer_.reset();
    state_ = State::fetching_ends;
    return Progress::worked;
  }
  if (!restorer_->done()) return restorer_->step();
  // An advance that is in the log already must fall between the same records as for any other
  // owner.
  if (!shared_.feed.has_read(TopicRole::advances, advances_end_)) return Progress::idle;

  if (!shared_.globals.ready()) return Progress::idle;

  task_.start();
  // A processor may write to its stores in init().
  work_in_hand_ = task_.uncommitted_bytes() > 0;
  shared_.ports.logger.write(Severity::info,
                             fmt::format("task {} is running, after restoring {} records",
                                         to_string(tenure_.task), restorer_->records_applied()));
  restorer_.reset();
  state_ = State::running;
  // Nothing says how old the offsets are.
  renew_offsets();
  return Progress::worked;
}

Progress OwnedTask::reopen_inputs() {
  const auto ranges = shared_.ports.log.admin().offset_ranges(inputs_.partitions());
  if (!succeeded(ranges.status, "find the start of an input")) return Progress::blocked;
  inputs_.open(ranges.value);
  return Progress::worked;
}

bool OwnedTask::ring_one(Timestamp due_by) {
  const std::optional<Task::WallAlarm> next = task_.next_alarm();
  if (!next || next->due > due_by || !shared_.globals.ready()) return false;
  work_in_hand_ = true;
  task_.ring(next->node, next->alarm, std::max(due_by, shared_.ports.clock.wall()));
  return true;
}

bool OwnedTask::process_one() {
  if (retries_.paused() || !shared_.globals.ready()) return false;
  try {
    const bool fed = inputs_.feed_one(shared_.feed.advances());
    work_in_hand_ = work_in_hand_ || fed;
    return fed;
  } catch (const UnreadRecord& failure) {
    retries_.note(failure);
    return false;
  }
}

Timestamp OwnedTask::deadline() const {
  if (!ready() || !shared_.globals.ready()) return never;
  Timestamp first = std::min(retries_.deadline(), inputs_.held_until().value_or(never));
  if (const std::optional<Task::WallAlarm> alarm = task_.next_alarm()) {
    Clock& clock = shared_.ports.clock;
    first = std::min(
        first, after(clock.steady(), Duration(std::max<Timestamp>(alarm->due - clock.wall(), 0))));
  }
  return first;
}

// Offsets that only passed markers are committed too, or lag would never show as zero.
bool OwnedTask::needs_commit() const {
  if (!running()) return false;
  if (work_in_hand_ || renew_) return true;
  for (std::size_t input = 0; input < committed_.size(); ++input) {
    if (inputs_.next_offset(input) != committed_[input]) return true;
  }
  return false;
}

void OwnedTask::begin_commit(std::vector<CommittedOffset>& offsets) {
  task_.prepare_commit();
  for (std::size_t input = 0; input < committed_.size(); ++input) {
    offsets.push_back(
        {inputs_.partitions()[input], inputs_.next_offset(input), task_.metadata(input).encode()});
  }
}

void OwnedTask::take_changelogs(ChangelogRounds& rounds) {
  for (const auto& store : task_.stores()) {
    std::vector<Record> records = store->take_changelog();
    if (records.empty()) continue;
    logged_.push_back(store.get());
    rounds.add(shared_.layout, tenure_.task, store->id(), std::move(records));
  }
}

void OwnedTask::finish_commit(bool transactional) {
  // Only for stores written now: the producer also remembers offsets of aborted records, and of
  // earlier tenures.
  for (const StateStore* store : logged_) {
    const auto end = shared_.collector.acknowledged_end(shared_.layout.changelog_of(store->id()),
                                                        tenure_.task.partition);
    if (end) disk_.note_offset(*store, *end, transactional);
  }
  logged_.clear();
  for (const auto& store : task_.stores()) disk_.note_current(*store);
  disk_.persist(task_.stores());
  committed_ = next_offsets();
  has_offsets_ = true;
  work_in_hand_ = false;
  renew_ = false;
}

std::vector<Offset> OwnedTask::next_offsets() const {
  std::vector<Offset> offsets(inputs_.partitions().size());
  for (std::size_t input = 0; input < offsets.size(); ++input)
    offsets[input] = inputs_.next_offset(input);
  return offsets;
}

}  // namespace weir
