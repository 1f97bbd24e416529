// A user's function may throw and have its record skipped, so an event's functions are all called
// before its first write.
//
// In state that 0.1.0 wrote under at-least-once, a group's timers can be ahead of its row, or
// behind. So the row decides: a timer that fires is checked against it, and each event sets the
// timers again.
#include <algorithm>
#include <utility>

#include "base/time.hpp"
#include "dsl/aggregator/group_row.hpp"
#include "weir/detail/groups.hpp"

namespace weir::detail {
namespace {

GroupTimer timer_of(const GroupRow& row) {
  return row.status == GroupStatus::open ? GroupTimer::timeout : GroupTimer::retention;
}

void take_in(GroupHandle& group, GroupRow& row, const GroupEvent& event) {
  if (row.value) group.take_value(*row.value);
  row.value = group.combine();
  ++row.count;
  row.timestamp = std::max(row.timestamp, event.timestamp);
  if (!event.id.empty()) row.ids.insert(event.id);
}

}  // namespace

GroupKeeper::GroupKeeper(const GroupRules& rules, ProcessorContext& context)
    : rules_(rules),
      context_(context),
      open_(context.gauge("aggregator_open_groups", "Groups that have not ended")),
      completed_(context.counter("aggregator_completed_total", "Groups that completed")),
      failed_(context.counter("aggregator_failed_total", "Groups that failed")),
      expired_(context.counter("aggregator_expired_total", "Groups that timed out")),
      partial_(context.counter("aggregator_partial_total", "Groups that timed out or overflowed")),
      late_(context.counter("aggregator_late_total", "New events for groups that had closed")),
      duplicates_(context.counter("aggregator_duplicate_total", "Events that came again")),
      nulls_(context.counter("aggregator_null_total", "Records with a null key or value")) {}

void GroupKeeper::add(GroupHandle& group, const GroupEvent& event) {
  const std::optional<Bytes> stored = group.load();
  GroupRow row = stored ? GroupRow::decode(*stored) : GroupRow();
  if (row.ids.contains(event.id)) {
    duplicates_.add();
    arm(group, row);
  } else if (row.status == GroupStatus::open) {
    extend(group, std::move(row), event);
  } else {
    late_.add();
    arm(group, row);
    // A closed group has no value if corrections were off when it closed.
    if (rules_.stragglers == Stragglers::correct && row.value &&
        row.corrections < rules_.max_events && stored.value_or("").size() < rules_.max_bytes)
      correct(group, std::move(row), event);
  }
}

void GroupKeeper::extend(GroupHandle& group, GroupRow row, const GroupEvent& event) {
  const bool by_wall_clock = rules_.timeout.clock == TimeDomain::wall_clock;
  const Timestamp now =
      by_wall_clock ? std::max<Timestamp>(context_.wall_clock(), 0) : event.timestamp;
  if (row.count == 0) {
    row.since = now;
  } else if (rules_.timeout.since == Since::last_event) {
    row.since = std::max(row.since, now);
  } else if (!by_wall_clock) {
    row.since = std::min(row.since, now);
  }
  take_in(group, row, event);
  if (event.type) row.types.insert(*event.type);
  row.headers.assign(event.headers.begin(), event.headers.end());

  GroupStatus status = group.judge(row.count, row.types);
  if (status == GroupStatus::open) {
    const std::optional<Bytes> bytes = row.encode();
    if (row.count < rules_.max_events && bytes->size() < rules_.max_bytes) {
      group.save(bytes);
      group.set(GroupTimer::timeout, due_of(row));
      group.send(ResultKind::update, status, row.count, {.timestamp = row.timestamp});
      return;
    }
    status = GroupStatus::overflowed;
  }
  close(group, row, status);
  group.send(ResultKind::finalized, status, row.count, {.timestamp = row.timestamp});
}

void GroupKeeper::correct(GroupHandle& group, GroupRow row, const GroupEvent& event) {
  take_in(group, row, event);
  ++row.corrections;
  group.save(row.encode());
  group.send(ResultKind::correction, row.status, row.count, {.timestamp = row.timestamp});
}

void GroupKeeper::close(GroupHandle& group, GroupRow& row, GroupStatus status) {
  row.status = status;
  row.since = rules_.retention.clock == TimeDomain::wall_clock
                  ? std::max<Timestamp>(context_.wall_clock(), 0)
                  : std::max(context_.stream_time(), row.timestamp);
  row.types.clear();
  row.headers.clear();
  if (rules_.stragglers == Stragglers::drop) row.value.reset();
  group.save(row.encode());
  arm(group, row);

  if (status == GroupStatus::completed) completed_.add();
  if (status == GroupStatus::failed) failed_.add();
  if (status == GroupStatus::timed_out) expired_.add();
  if (status == GroupStatus::timed_out || status == GroupStatus::overflowed) partial_.add();
}

void GroupKeeper::fire(GroupHandle& group, GroupTimer timer, Timestamp due) {
  const std::optional<Bytes> stored = group.load();
  if (!stored) return;
  GroupRow row = GroupRow::decode(*stored);
  if (timer != timer_of(row) || due < due_of(row)) {
    arm(group, row);
  } else if (timer == GroupTimer::timeout) {
    time_out(group, std::move(row));
  } else {
    group.save(std::nullopt);
  }
}

void GroupKeeper::time_out(GroupHandle& group, GroupRow row) {
  // The wall clock's time must not become stream time downstream.
  if (rules_.timeout.clock == TimeDomain::stream_time)
    row.timestamp = std::max(row.timestamp, due_of(row));
  const Headers headers = row.headers;
  const Bytes value = row.value.value_or("");
  // Closed before decoding, since the timer is gone: a value that cannot be read must not keep its
  // group open for ever.
  close(group, row, GroupStatus::timed_out);
  group.take_value(value);
  group.send(ResultKind::timeout, row.status, row.count,
             {.timestamp = row.timestamp, .headers = headers});
}

void GroupKeeper::arm(GroupHandle& group, const GroupRow& row) const {
  group.set(timer_of(row), due_of(row));
  if (row.status != GroupStatus::open) group.set(GroupTimer::timeout, std::nullopt);
}

Timestamp GroupKeeper::due_of(const GroupRow& row) const {
  return after(row.since,
               row.status == GroupStatus::open ? rules_.timeout.after : rules_.retention.after);
}

}  // namespace weir::detail
