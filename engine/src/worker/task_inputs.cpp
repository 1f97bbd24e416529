#include "worker/task_inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/time.hpp"
#include "shared/state_loss.hpp"

namespace weir::worker {

TaskInputs::TaskInputs(task::Task& task, TaskResources& worker,
                       std::span<const restore::InputPosition> positions)
    : task_(task), worker_(worker) {
  for (const NodeId source : task.inputs()) {
    const NodeSpec& spec = layout_.graph().nodes[source];
    partitions_.push_back(layout_.input_partition(task.id(), source));
    Input& input = inputs_.emplace_back(Input{.topic = &layout_.topic(layout_.topic_of(source)),
                                              .position = positions[inputs_.size()]});
    if (!spec.repartition)
      input.reset = spec.offset_reset ? spec.offset_reset : worker_.settings.offset_reset;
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
    restore::InputPosition& position = input.position;
    const OffsetRange range = ranges[i];
    const bool is_new = !position.next || position.topic == restore::InputPosition::Topic::deleted;
    if (is_new || position.topic == restore::InputPosition::Topic::foreign ||
        next_offset(i) < range.start || position.next > range.end) {
      const std::optional<Offset> from =
          is_new ? start_of_new_input(i, range) : start_after_gap(i, range);
      const Offset expected = is_new ? 0 : next_offset(i);
      if (!from || *from > expected)
        worker_.ports.observer.passed_over(task_.id(), task_.inputs()[i], expected,
                                           from.value_or(range.end));
      jumped = jumped || !from;
      position = {.next = from.value_or(range.end), .held = std::move(position.held)};
    }
    input.verifying = position.last && position.last->offset >= range.start;
    input.end = range.end;
    input.reader = worker_.consumer->open(
        partitions_[i], input.verifying && position.last ? position.last->offset : next_offset(i));
    input.state = ReadState::waiting;
    input.prefetched_to = 0;
    input.ends = {};
    input.known_ends.clear();
    input.writer_ends.clear();
  }
  return jumped;
}

std::string TaskInputs::name_of(const Input& input) const {
  return fmt::format("topic '{}', partition {},", input.topic->name, task_.id().partition);
}

// This function and the next return nothing to mean the partition's end.
std::optional<Offset> TaskInputs::start_of_new_input(std::size_t input, OffsetRange range) const {
  const Input& state = inputs_[input];
  const bool recreated = state.position.topic == restore::InputPosition::Topic::deleted;
  if (state.topic->role == TopicRole::repartition) return range.start;
  const bool added = !recreated && task_.id().partition >= state.topic->first_partitions;
  // Whatever the setting, all that such a log has had was written for this application.
  if ((recreated || added) && range.start > 0) {
    pass_gap(input, 0, range, "start");
    return range.start;
  }
  if (added) return 0;
  const std::string cause = fmt::format("{} {}", name_of(state),
                                        recreated ? "has been deleted and created again"
                                                  : "has no committed offset, or it has expired");
  if (state.reset == OffsetReset::none) {
    throw InputGap(cause +
                   ", and auto.offset.reset is none.\nChoose where to go on with `weir reset`, or "
                   "kafka-consumer-groups.");
  }
  const bool to_end = !recreated && state.reset == OffsetReset::latest;
  if (recreated || to_end) {
    worker_.ports.logger.write(
        Severity::info, fmt::format("{}; reading it from its {}", cause, to_end ? "end" : "start"));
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
  if (state.position.topic == restore::InputPosition::Topic::foreign) {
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
    if (!worker_.settings.accepted_losses.contains(name))
      stop(cause + ".\n" + shared::how_to_accept(name));
  } else if (state.reset.value_or(OffsetReset::none) == OffsetReset::none) {
    stop(fmt::format(
        "{}{}.\nChoose where to go on with `kafka-consumer-groups.sh --reset-offsets`, or start "
        "afresh with `weir reset`. With auto.offset.reset=earliest or latest, Weir goes on by "
        "itself.",
        cause, state.reset ? ", and auto.offset.reset is none" : ""));
  }
  worker_.ports.logger.write(Severity::warning,
                             fmt::format("{}; reading it from its {}", cause, to));
}

void TaskInputs::update_lag(metrics::TaskMetrics& metrics) const {
  for (std::size_t i = 0; i < inputs_.size(); ++i)
    metrics.nodes[task_.inputs()[i]].lag.set(
        std::max<Offset>(known_end(inputs_[i]) - next_offset(i), 0));
}

Offset TaskInputs::known_end(const Input& input) {
  return input.reader ? std::max({input.end, input.reader->end(), input.reader->position()})
                      : input.end;
}

restore::InputPosition TaskInputs::position(std::size_t input) const {
  return queues(input) != nullptr ? queues(input)->position() : inputs_[input].position;
}

Offset TaskInputs::next_offset(std::size_t input) const {
  const WriterQueues* merged = queues(input);
  return merged != nullptr ? merged->next_offset(merged->furthest_behind())
                           : inputs_[input].position.first_unprocessed();
}

bool TaskInputs::refill(std::size_t input) {
  Input& own = inputs_[input];
  if (own.queues && own.state == ReadState::out_of_range) close(own);
  if (own.queues)
    return own.queues->first() == nullptr && read_for(input, own.queues->furthest_behind());
  if (!own.reader || own.state == ReadState::record) return false;
  own.state = own.reader->next();
  if (own.verifying) verify(own);
  if (own.state == ReadState::out_of_range) close(own);
  if (own.verifying || !own.reader) return false;

  const bool has_record = own.state == ReadState::record;
  const Offset at = has_record ? own.reader->record().offset : own.reader->position();
  // Records can also wait from before an upgrade that has made the merge needless.
  if (!layout_.order().is_merged(task_.inputs()[input]) && own.position.waiting.empty()) {
    own.position.next = at;
    if (has_record && at >= own.prefetched_to && task_.can_prefetch(input)) prefetch(input);
    return false;
  }
  own.queues = std::make_unique<WriterQueues>(*own.topic, own.position, at, worker_.input_buffer);
  if (has_record) own.queues->add(own.reader->record());
  return true;
}

void TaskInputs::prefetch(std::size_t input) {
  constexpr std::size_t most_records = 32;
  Input& own = inputs_[input];
  const std::span<const RecordView> records = own.reader->upcoming(most_records);
  if (records.empty()) return;
  own.prefetched_to = records.back().offset;
  task_.prefetch(input, records);
}

void TaskInputs::close(Input& input) {
  if (input.queues) input.position = input.queues->position();
  input.queues.reset();
  input.reader.reset();
  input.suspect = true;
}

bool TaskInputs::read_for(std::size_t input, std::size_t queue) {
  const int most_records = worker_.settings.sizes.step(64);
  Input& own = inputs_[input];
  WriterQueues& queues = *own.queues;
  for (int count = 0; count < most_records; ++count) {
    if (const std::optional<Offset> offset = queues.seek_for(queue)) {
      own.end = known_end(own);
      own.reader.reset();
      own.reader = worker_.consumer->open(partitions_[input], *offset);
    }
    own.state = own.reader->next();
    if (own.state == ReadState::out_of_range) break;
    if (own.state == ReadState::record) {
      queues.add(own.reader->record());
      if (!queues.is_empty(queue)) break;
    } else if (!queues.note_no_record(own.reader->position(), own.state == ReadState::caught_up)) {
      return count > 0;
    }
  }
  return true;
}

TaskInputs::Head TaskInputs::head(std::size_t input) {
  Input& own = inputs_[input];
  if (!own.queues) {
    if (own.state != ReadState::record) return {};
    return {own.reader->record().offset, &own.reader->record()};
  }
  const WriterQueues::Item* item = own.queues->first();
  if (item == nullptr) return {};
  own.first_queued = item->record.view(item->print.offset);
  return {item->print.offset, item->watermark ? nullptr : &own.first_queued};
}

Timestamp TaskInputs::time_of(std::size_t input, const Head& head) const {
  return queues(input) != nullptr ? queues(input)->first()->time
                                  : task_.time_of(input, *head.record);
}

void TaskInputs::pop(std::size_t input) {
  Input& own = inputs_[input];
  if (own.queues) {
    own.queues->pop_first();
    return;
  }
  own.position.last = restore::RecordPrint::of(own.reader->record());
  own.position.next = own.reader->record().offset + 1;
  own.state = ReadState::waiting;
}

bool TaskInputs::is_caught_up(std::size_t input) const {
  return inputs_[input].state == ReadState::caught_up;
}

void TaskInputs::before_survey() {
  constexpr std::size_t most_ends = 16;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    auto& known = inputs_[i].known_ends;
    if (!has_more_than_surveyed(i)) continue;
    std::erase_if(known, [&](const auto& noted) { return noted.second <= next_offset(i); });
    if (known.size() == most_ends) known.pop_back();
    known.emplace_back(worker_.survey.next(), known_end(inputs_[i]));
  }
}

void TaskInputs::after_survey() {
  const SurveyNumber previous = std::exchange(last_survey_, worker_.survey.latest());
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const NodeId source = task_.inputs()[i];
    const Offset end = worker_.survey.end_of(source, task_.id().partition);
    inputs_[i].ends.add(worker_.survey.written_through(source), end);
    WriterQueues* merged = queues(i);
    if (merged == nullptr) continue;
    std::vector<Offset>& ends = inputs_[i].writer_ends;
    ends.resize(merged->writers(), end);
    for (std::size_t queue = 0; queue < ends.size(); ++queue) {
      const auto writer = static_cast<std::int32_t>(queue);
      // The present end may be behind other writers' open transactions.
      if (worker_.survey.has_committed_since(source, writer, previous) || ends[queue] > end)
        ends[queue] = end;
      merged->ends_of(queue).add(worker_.survey.written_through(source, writer), ends[queue]);
    }
  }
}

SurveyNumber TaskInputs::first_survey_after(std::size_t input, Offset offset) const {
  for (const auto& [survey, end] : inputs_[input].known_ends) {
    if (offset < end) return survey;
  }
  return worker_.survey.next();
}

bool TaskInputs::has_more_than_surveyed(std::size_t input) const {
  const Input& own = inputs_[input];
  const Offset surveyed = own.known_ends.empty() ? 0 : own.known_ends.back().second;
  return std::max(surveyed, next_offset(input)) < known_end(own);
}

// A log that was truncated may have grown past the position again. Compaction can have taken the
// last record, but nothing puts another in its place, or between it and the position.
void TaskInputs::verify(Input& input) {
  const Offset next = input.position.next.value_or(0);
  bool diverged = false;
  for (; input.state == ReadState::record && input.reader->record().offset < next;
       input.state = input.reader->next()) {
    diverged = diverged || restore::RecordPrint::of(input.reader->record()) != input.position.last;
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

}  // namespace weir::worker
