#include "coordination/idle_watch.hpp"

#include <algorithm>

#include "restore/positions.hpp"
#include "shared/control_messages.hpp"

namespace weir::coordination {
namespace {

constexpr int checks_per_period = 4;

}  // namespace

IdleWatch::IdleWatch(const Layout& layout, const Ports& ports, const std::string& client_name,
                     Duration period)
    : layout_(layout),
      ports_(ports),
      period_(period),
      publisher_(ports.log, ports.clock, client_name + "-idle",
                 layout.control(TopicRole::advances)),
      check_at_(ports.clock.steady()) {
  for (const TaskId task : layout.tasks()) {
    for (const NodeId source : layout.inputs(task)) {
      partitions_.push_back(layout.input_partition(task, source));
      inputs_.push_back({&layout.topic(layout.topic_of(source)), layout.order().is_merged(source)});
    }
  }
}

Progress IdleWatch::step() {
  if (!publisher_.done()) return publisher_.step();
  const Timestamp now = ports_.clock.steady();
  if (now < check_at_) return Progress::idle;
  check_at_ = after(now, std::max(period_ / checks_per_period, Duration(1)));
  if (inputs_.empty() || !check(now)) return Progress::worked;

  const std::optional<Timestamp> time = time_to_advance_to(now);
  if (!time || *time <= advanced_to_) return Progress::worked;
  // Tasks are sorted, so each topic's partitions come in order.
  shared::Advance advance{.time = *time, .idle = true};
  for (const Input& input : inputs_) {
    if (input.topic->role != TopicRole::external) continue;
    advance.inputs[input.topic->name].cluster_id = input.topic->cluster_id;
    advance.inputs[input.topic->name].ends.push_back(input.end);
  }
  publisher_.publish("idle", shared::encode(advance));
  advanced_to_ = *time;
  advanced_at_ = now;
  return Progress::worked;
}

bool IdleWatch::check(Timestamp now) {
  Admin& admin = ports_.log.admin();
  const auto committed = admin.committed_offsets(layout_.application_id(), partitions_);
  if (!succeeded(committed.status, "fetch the committed offsets")) return false;
  const auto ranges = admin.offset_ranges(partitions_);
  if (!succeeded(ranges.status, "find the ends of the input topics")) return false;

  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    Input& input = inputs_[i];
    const OffsetRange range = ranges.value[i];
    const CommittedOffset done = committed.value[i].value_or(CommittedOffset());
    const Timestamp time = restore::metadata_of(done).partition_time;
    // Watermarks keep coming to a repartition's partition that gets no records.
    if (!input.merged && std::max(done.offset, range.start) < range.end) {
      input.quiet_since = never;
    } else if ((input.merged ? input.time != time : input.end != range.end) ||
               input.quiet_since == never) {
      input.quiet_since = now;
    }
    input.end = range.end;
    input.time = time;
  }
  return true;
}

std::optional<Timestamp> IdleWatch::time_to_advance_to(Timestamp now) const {
  const auto is_idle = [&](const Input& input) { return after(input.quiet_since, period_) <= now; };
  if (std::ranges::none_of(inputs_, is_idle) ||
      (advanced_at_ && now < after(*advanced_at_, period_)))
    return std::nullopt;

  std::optional<Timestamp> slowest_busy;
  Timestamp latest = advanced_to_;
  Timestamp idle_since = advanced_at_.value_or(0);
  for (const Input& input : inputs_) {
    if (input.topic->role != TopicRole::external) continue;
    if (is_idle(input)) {
      latest = std::max(latest, input.time);
      idle_since = std::max(idle_since, input.quiet_since);
    } else {
      slowest_busy = std::min(slowest_busy.value_or(never), input.time);
    }
  }
  if (slowest_busy || latest == no_timestamp) return slowest_busy;
  return after(latest, Duration(now - idle_since));
}

}  // namespace weir::coordination
