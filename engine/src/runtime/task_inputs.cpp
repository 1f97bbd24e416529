#include "runtime/task_inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/state_loss.hpp"
#include "support/time.hpp"

namespace weir {

TaskInputs::TaskInputs(Task& task, const Layout& layout, const Settings& settings,
                       Consumer& consumer, const Ports& ports)
    : task_(task),
      layout_(layout),
      settings_(settings),
      consumer_(consumer),
      ports_(ports),
      max_idle_(settings.max_task_idle) {
  for (const NodeId source : task.inputs()) {
    const NodeSpec& spec = layout.graph().nodes[source];
    partitions_.push_back(layout.input_partition(task.id(), source));
    Input& input = inputs_.emplace_back(Input{.topic = &layout.topic(layout.topic_of(source))});
    if (!spec.repartition)
      input.reset = spec.offset_reset ? spec.offset_reset : settings.offset_reset;
  }
}

bool TaskInputs::needs_opening() const {
  return std::ranges::any_of(inputs_, [](const Input& input) { return !input.reader; });
}

bool TaskInputs::overtaken_by_retention(std::span<const OffsetRange> ranges) const {
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (!inputs_[i].reader && next_offset(i) >= ranges[i].start) return false;
  }
  return true;
}

bool TaskInputs::open(std::span<const OffsetRange> ranges) {
  bool jumped = false;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    Input& input = inputs_[i];
    if (input.reader) continue;
    InputPosition& position = input.position;
    const OffsetRange range = ranges[i];
    const bool is_new = !position.next || position.topic == InputPosition::Topic::deleted;
    if (is_new || position.topic == InputPosition::Topic::foreign || next_offset(i) < range.start ||
        next_offset(i) > range.end) {
      const std::optional<Offset> from =
          is_new ? start_of_new_input(i, range) : start_after_gap(i, range);
      if (!from) {
        ports_.observer.passed_over(task_.id(), task_.inputs()[i], is_new ? 0 : next_offset(i),
                                    range.end);
      } else if (*from > (is_new ? 0 : next_offset(i))) {
        ports_.observer.passed_over(task_.id(), task_.inputs()[i], is_new ? 0 : next_offset(i),
                                    *from);
      }
      jumped = jumped || !from;
      position = {from.value_or(range.end)};
    }
    input.verifying = position.last && position.last->offset >= range.start;
    input.end = range.end;
    input.reader = consumer_.open(
        partitions_[i], input.verifying && position.last ? position.last->offset : next_offset(i));
    input.state = ReadState::waiting;
  }
  return jumped;
}

std::string TaskInputs::name_of(const Input& input) const {
  return fmt::format("topic '{}', partition {},", input.topic->name, task_.id().partition);
}

// This and the next give nothing for the partition's end.
std::optional<Offset> TaskInputs::start_of_new_input(std::size_t input, OffsetRange range) const {
  const Input& state = inputs_[input];
  const bool made_anew = state.position.topic == InputPosition::Topic::deleted;
  if (state.topic->role == TopicRole::repartition) return range.start;
  const bool added = !made_anew && task_.id().partition >= state.topic->first_partitions;
  // Whatever the setting, all that such a log has had was written for this application.
  if ((made_anew || added) && range.start > 0) {
    pass_gap(input, 0, range, "start");
    return range.start;
  }
  if (added) return 0;
  const std::string cause = fmt::format(
      "{} {}", name_of(state),
      made_anew ? "has been deleted and made anew" : "has no committed offset, or it has expired");
  if (state.reset == OffsetReset::none) {
    throw InputGap(cause +
                   ", and auto.offset.reset is none.\nChoose where to go on with `weir reset`, or "
                   "kafka-consumer-groups.");
  }
  const bool to_end = !made_anew && state.reset == OffsetReset::latest;
  if (made_anew || to_end) {
    ports_.logger.write(Severity::info,
                        fmt::format("{}; reading it from its {}", cause, to_end ? "end" : "start"));
  }
  return to_end ? std::nullopt : std::optional(range.start);
}

std::optional<Offset> TaskInputs::start_after_gap(std::size_t input, OffsetRange range) const {
  const bool to_end = inputs_[input].reset == OffsetReset::latest;
  pass_gap(input, next_offset(input), range, to_end ? "end" : "start");
  return to_end ? std::nullopt : std::optional(range.start);
}

void TaskInputs::pass_gap(std::size_t input, Offset next, OffsetRange range,
                          std::string_view to) const {
  const Input& state = inputs_[input];
  std::string cause =
      fmt::format("{} has offsets {} to {}, and no longer offset {}: ", name_of(state), range.start,
                  range.end, next);
  if (state.position.topic == InputPosition::Topic::foreign) {
    cause =
        fmt::format("{} has the committed offset {}, but that is of another topic with its name",
                    name_of(state), next);
  } else if (next < range.start) {
    cause += fmt::format("offsets {} to {} were deleted before they were processed", next,
                         range.start - 1);
  } else {
    cause += "it has been truncated";
  }

  const auto stop = [&](const std::string& message) {
    if (next < range.start) throw DeletedInput(message, partitions_[input], next);
    throw InputGap(message);
  };
  if (state.topic->role == TopicRole::repartition) {
    const std::string name = layout_.short_name(*state.topic);
    if (!settings_.accepted_losses.contains(name)) stop(cause + ".\n" + how_to_accept(name));
  } else if (state.reset.value_or(OffsetReset::none) == OffsetReset::none) {
    stop(fmt::format(
        "{}{}.\nChoose where to go on with `kafka-consumer-groups.sh --reset-offsets`, or start "
        "afresh with `weir reset`. With auto.offset.reset=earliest or latest, Weir goes on by "
        "itself.",
        cause, state.reset ? ", and auto.offset.reset is none" : ""));
  }
  ports_.logger.write(Severity::warning, fmt::format("{}; reading it from its {}", cause, to));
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
  if (input.verifying) verify(input);
  if (!input.verifying) {
    input.position.next =
        input.state == ReadState::record ? input.reader->record().offset : input.reader->position();
  }
  if (input.state == ReadState::out_of_range) {
    input.reader.reset();
    input.suspect = true;
  }
  // An input that stays idle costs one wait, not one for each record of the others.
  if (input.state != ReadState::caught_up || max_idle_.count() <= 0) {
    input.awaited_until.reset();
  } else if (!input.awaited_until) {
    input.awaited_until = after(ports_.clock.steady(), max_idle_);
  }
}

// A log that was truncated may have grown past the position again. Compaction can have taken the
// last record, but nothing puts another in its place, or between it and the position.
void TaskInputs::verify(Input& input) {
  const Offset next = input.position.next.value_or(0);
  bool diverged = false;
  for (; input.state == ReadState::record && input.reader->record().offset < next;
       input.state = input.reader->next()) {
    diverged = diverged || RecordPrint::of(input.reader->record()) != input.position.last;
    input.suspect = false;
  }
  input.verifying = input.state == ReadState::out_of_range || input.reader->position() < next;
  if (input.verifying && input.state == ReadState::caught_up) input.state = ReadState::waiting;
  if (!diverged && (input.verifying || !input.suspect)) return;
  throw InputGap(fmt::format(
      "{} has been truncated below offset {}, up to which it was processed, and has other records "
      "there now.\nChoose where to go on with `kafka-consumer-groups.sh --reset-offsets`, or start "
      "afresh with `weir reset`.",
      name_of(input), next));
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
      if (has_reached(input, *advance) && !input.verifying) continue;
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
  first->position.last = RecordPrint::of(first->reader->record());
  first->position.next = first->reader->record().offset + 1;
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
         partition >= named->second.ends.size() ||
         input.position.next >= named->second.ends[partition];
}

}  // namespace weir
