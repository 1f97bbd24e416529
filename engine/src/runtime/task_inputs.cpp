#include "runtime/task_inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/time.hpp"

namespace weir {

TaskInputs::TaskInputs(Task& task, const Layout& layout, const Settings& settings,
                       Consumer& consumer, const Ports& ports)
    : task_(task), consumer_(consumer), ports_(ports), max_idle_(settings.max_task_idle) {
  for (const NodeId source : task.inputs()) {
    const NodeSpec& spec = layout.graph().nodes[source];
    partitions_.push_back(layout.input_partition(task.id(), source));
    inputs_.push_back({.topic = &layout.topic(layout.topic_of(source)),
                       .reset = spec.repartition
                                    ? OffsetReset::earliest
                                    : spec.offset_reset.value_or(settings.offset_reset)});
  }
}

bool TaskInputs::needs_opening() const {
  return std::ranges::any_of(inputs_, [](const Input& input) { return !input.reader; });
}

bool TaskInputs::open(std::span<const OffsetRange> ranges) {
  bool jumped = false;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    Input& input = inputs_[i];
    if (input.reader) continue;
    const bool in_log =
        input.next && *input.next >= ranges[i].start && *input.next <= ranges[i].end;
    const Offset from = in_log ? next_offset(i) : reset(i, ranges[i]);
    jumped = jumped || (!in_log && input.reset == OffsetReset::latest);
    input.next = from;
    input.end = ranges[i].end;
    input.reader = consumer_.open(partitions_[i], from);
    input.state = ReadState::waiting;
  }
  return jumped;
}

Offset TaskInputs::reset(std::size_t input, OffsetRange range) const {
  const auto& [topic, partition] = partitions_[input];
  const std::optional<Offset> lost = inputs_[input].next;
  const std::string trouble = fmt::format(
      "topic '{}', partition {}, has {}", topic, partition,
      lost ? fmt::format("offsets {} to {}, and no longer offset {}", range.start, range.end, *lost)
           : "no committed offset, or it has expired");
  if (inputs_[input].reset == OffsetReset::none) {
    throw Error(trouble +
                ", and auto.offset.reset is none.\nChoose where to go on with `weir reset`, or "
                "kafka-consumer-groups.");
  }
  const bool to_end = inputs_[input].reset == OffsetReset::latest;
  if (lost || to_end) {
    ports_.logger.write(
        lost ? Severity::warning : Severity::info,
        fmt::format("{}; reading it from its {}", trouble, to_end ? "end" : "start"));
  }
  if (to_end)
    ports_.observer.passed_over(task_.id(), task_.inputs()[input], lost.value_or(0), range.end);
  return to_end ? range.end : range.start;
}

void TaskInputs::tally_lag(TaskTally& tally) const {
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const Input& input = inputs_[i];
    const Offset end = std::max(input.end, input.reader ? input.reader->end() : 0);
    tally.nodes[task_.inputs()[i]].lag.set(std::max<Offset>(end - next_offset(i), 0));
  }
}

void TaskInputs::refill(Input& input) {
  if (!input.reader || input.state == ReadState::record) return;
  input.state = input.reader->next();
  input.next =
      input.state == ReadState::record ? input.reader->record().offset : input.reader->position();
  if (input.state == ReadState::out_of_range) input.reader.reset();
  // An input that stays idle costs one wait, not one for each record of the others.
  if (input.state != ReadState::caught_up || max_idle_.count() <= 0) {
    input.awaited_until.reset();
  } else if (!input.awaited_until) {
    input.awaited_until = after(ports_.clock.steady(), max_idle_);
  }
}

bool TaskInputs::feed_one(const Advances& advances) {
  held_until_.reset();
  for (Input& input : inputs_) refill(input);

  auto pending = advances.lower_bound(task_.next_advance());
  for (; pending != advances.end() && !concerns_task(pending->second); ++pending) {
    task_.next_advance() = pending->first + 1;
  }
  const Advance* advance = pending == advances.end() ? nullptr : &pending->second;

  // The head with the least timestamp goes first, so an input with records on the way is waited
  // for.
  Input* first = nullptr;
  Timestamp first_time = never;
  Timestamp awaited_until = no_timestamp;
  bool advance_is_due = advance != nullptr;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    Input& input = inputs_[i];
    if (advance != nullptr && input.topic->role == TopicRole::external) {
      if (has_reached(input, *advance)) continue;
      advance_is_due = false;
    }
    if (input.state != ReadState::record) {
      if (input.state != ReadState::caught_up && max_idle_.count() >= 0) return false;
      awaited_until = std::max(awaited_until, input.awaited_until.value_or(no_timestamp));
      continue;
    }
    const Timestamp time = task_.time_of(i, input.reader->record());
    if (first == nullptr || time < first_time) {
      first = &input;
      first_time = time;
    }
  }

  if (advance_is_due) {
    task_.next_advance() = pending->first + 1;
    task_.request_advance(advance->time);
    return true;
  }
  if (first == nullptr) return false;
  if (awaited_until != no_timestamp && ports_.clock.steady() < awaited_until) {
    held_until_ = awaited_until;
    return false;
  }
  task_.consume(static_cast<std::size_t>(first - inputs_.data()), first->reader->record());
  first->next = first->reader->record().offset + 1;
  first->state = ReadState::waiting;
  return true;
}

// A task that reads only repartition topics hears of an advance through their markers.
bool TaskInputs::concerns_task(const Advance& advance) const {
  return std::ranges::any_of(inputs_, [&](const Input& input) {
    const auto named = advance.inputs.find(input.topic->name);
    return named != advance.inputs.end() && named->second.cluster_id == input.topic->cluster_id;
  });
}

bool TaskInputs::has_reached(const Input& input, const Advance& advance) const {
  const auto named = advance.inputs.find(input.topic->name);
  const auto partition = static_cast<std::size_t>(task_.id().partition);
  return named == advance.inputs.end() || named->second.cluster_id != input.topic->cluster_id ||
         partition >= named->second.ends.size() || input.next >= named->second.ends[partition];
}

}  // namespace weir
