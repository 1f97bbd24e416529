#include "runtime/owned_task.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace weir {

OwnedTask::OwnedTask(Tenure tenure, const RestoredTask& restored, const Shared& shared)
    : tenure_(tenure),
      shared_(shared),
      restored_(restored),
      disk_(*restored.disk),
      outside_(tenure.task, shared.globals, shared.ports),
      task_(tenure.task, {shared.layout, disk_.home(), shared.cache_budget, shared.collector,
                          shared.ports.observer, outside_}),
      inputs_(task_, shared.layout, shared.settings, shared.consumer, shared.ports),
      backlog_(tenure.task, shared.layout, inputs_, shared.ports),
      retries_(shared.settings.task_timeout, shared.ports.clock, shared.ports.logger) {
  for (std::size_t input = 0; input < restored.offsets.size(); ++input) {
    inputs_.resume_at(input, restored.offsets[input]);
    has_offsets_ = has_offsets_ || restored.offsets[input];
  }
  task_.load(restored.metadata);
  jumped_ = inputs_.open(restored.ranges);
  committed_ = next_offsets();
  // Past the end, the place is one in an earlier topic of that name.
  if (task_.next_advance() > restored.advances_end) task_.next_advance() = 0;
}

OwnedTask::~OwnedTask() { disk_.shelf().lock()->epoch.reset(); }

Progress OwnedTask::prepare() { return running_ ? reopen_inputs() : start(); }

Progress OwnedTask::start() {
  // An advance that is in the log already must fall between the same records as for any other
  // owner.
  if (shared_.bulletin->advances_read_to < restored_.advances_end) return Progress::idle;
  if (!shared_.globals.ready()) return Progress::idle;

  task_.start();
  // A processor may write to its stores in init().
  work_in_hand_ = task_.uncommitted_bytes() > 0;
  shared_.ports.logger.write(Severity::info,
                             fmt::format("task {} is running, after restoring {} records",
                                         to_string(tenure_.task), restored_.records));
  running_ = true;
  disk_.shelf().lock()->epoch = tenure_.epoch;
  // Nothing says how old the offsets are.
  renew_offsets();
  return Progress::worked;
}

Progress OwnedTask::reopen_inputs() {
  const auto ranges = shared_.ports.log.admin().offset_ranges(inputs_.partitions());
  if (!succeeded(ranges.status, "find the start of an input")) return Progress::blocked;
  jumped_ = inputs_.open(ranges.value) || jumped_;
  backlog_.forget_ends();
  return Progress::worked;
}

bool OwnedTask::ring_one(Timestamp due_by) {
  const std::optional<Task::WallAlarm> next = task_.next_alarm(backlog_.read_to());
  if (!next || next->due > due_by || !shared_.globals.ready()) return false;
  work_in_hand_ = true;
  task_.ring(next->node, next->alarm, std::max(due_by, shared_.ports.clock.wall()));
  return true;
}

bool OwnedTask::process_one() {
  if (jumped_ || retries_.paused() || !shared_.globals.ready()) return false;
  try {
    const bool fed = inputs_.feed_one(*shared_.bulletin->advances);
    work_in_hand_ = work_in_hand_ || fed;
    return fed;
  } catch (const UnreadRecord& failure) {
    retries_.note(failure);
    return false;
  }
}

bool OwnedTask::watch_backlog() {
  if (!ready() || !shared_.globals.ready()) return false;
  const Timestamp before = backlog_.read_to();
  const bool moved = backlog_.step(task_.first_due_after_backlog());
  // What a cache holds has not reached the processor.
  if (backlog_.read_to() > before && task_.cache_feeds_processor()) {
    work_in_hand_ = true;
    task_.flush_caches();
  }
  return moved;
}

Timestamp OwnedTask::deadline() const {
  if (!ready() || !shared_.globals.ready()) return never;
  Timestamp first = std::min(retries_.deadline(), inputs_.held_until().value_or(never));
  if (backlog_.holds_timers()) first = std::min(first, backlog_.deadline());
  if (const auto alarm = task_.next_alarm(backlog_.holds_timers() ? backlog_.read_to() : never)) {
    Clock& clock = shared_.ports.clock;
    first = std::min(
        first, after(clock.steady(), Duration(std::max<Timestamp>(alarm->due - clock.wall(), 0))));
  }
  return first;
}

// Offsets that only passed markers are committed too, or lag would never show as zero.
bool OwnedTask::needs_commit() const {
  if (!running()) return false;
  if (work_in_hand_ || renew_ || jumped_) return true;
  if (std::ranges::any_of(task_.stores(), &StateStore::wants_commit)) return true;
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

void OwnedTask::send_changelogs() {
  for (const auto& store : task_.stores()) {
    const std::vector<Record> records = store->take_changelog();
    if (records.empty()) continue;
    logged_.push_back(store.get());
    const TopicId topic = shared_.layout.changelog_of(store->id());
    for (const Record& record : records)
      shared_.collector.send(topic, tenure_.task.partition, record.view());
  }
}

void OwnedTask::finish_commit() {
  // Only for stores written now: the producer also remembers offsets of aborted records, and of
  // earlier tenures.
  for (const StateStore* store : logged_) {
    const auto end = shared_.collector.acknowledged_end(shared_.layout.changelog_of(store->id()),
                                                        tenure_.task.partition);
    if (end) disk_.note_offset(*store, *end, true);
  }
  logged_.clear();
  for (const auto& store : task_.stores()) disk_.note_current(*store, shared_.ports.clock.wall());
  disk_.persist(task_.stores(), {task_.metadata(0)});
  committed_ = next_offsets();
  has_offsets_ = true;
  work_in_hand_ = false;
  renew_ = false;
  jumped_ = false;
}

std::vector<Offset> OwnedTask::next_offsets() const {
  std::vector<Offset> offsets(inputs_.partitions().size());
  for (std::size_t input = 0; input < offsets.size(); ++input)
    offsets[input] = inputs_.next_offset(input);
  return offsets;
}

}  // namespace weir
