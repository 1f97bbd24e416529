#include "checkers/evidence/consumption.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "operators/repartition_records.hpp"

namespace weir::checkers {
namespace {

struct Taken {
  // Of its attempt.
  std::size_t ended_as = 0;
  Offset offset = 0;
  const broker::LogEntry* entry = nullptr;
};

std::vector<Offset> offered_to(const Evidence& evidence, const Consumption& input,
                               const TopicLayout& topic, const broker::Partition& log) {
  std::vector<Offset> offered;
  for (Offset offset = 0; offset < log.high_watermark(); ++offset) {
    if (log.at(offset).committed() && !is_watermark(topic, log.at(offset).record))
      offered.push_back(offset);
  }
  const auto [first, last] = evidence.journal.passed_over.equal_range(input.partition);
  for (auto passed = first; passed != last; ++passed) {
    std::erase_if(offered, [&](Offset offset) {
      return offset >= passed->second.start && offset < passed->second.end &&
             std::ranges::count(input.consumed, offset) == 0;
    });
  }
  return offered;
}

// If the application has not gone on since, its committed offset is of records that are lost.
void stop_at_truncation(Consumption& input, const broker::Partition& log) {
  const std::optional<Offset> end = log.truncated_to();
  if (end && input.committed > end && (input.consumed.empty() || input.consumed.back() < end))
    input.committed = end;
}

// Only each writer's own records have an order, if the writers are named.
std::vector<Consumption> split_by_writer(const Consumption& input, const broker::Partition& log) {
  const operators::WriterHeader header(input.partition.topic);
  const auto is_named = [&](Offset offset) {
    return header.writer_of(log.at(offset).record.view()).has_value();
  };
  const auto is_marker = [&](Offset offset) {
    return operators::TimeMarker::from(log.at(offset).record.view()).has_value();
  };
  if (std::ranges::none_of(input.offered, is_named) &&
      !std::ranges::all_of(input.offered, is_marker))
    return {input};
  std::map<std::optional<std::int32_t>, Consumption> parts;
  const auto part_of = [&](Offset offset) -> Consumption& {
    const RecordView record = log.at(offset).record.view();
    const std::optional<operators::TimeMarker> marker = operators::TimeMarker::from(record);
    return parts
        .try_emplace(marker ? marker->writer : header.writer_of(record),
                     Consumption{.task = input.task,
                                 .partition = input.partition,
                                 .committed = input.committed,
                                 .of_one_writer = true})
        .first->second;
  };
  for (const Offset offset : input.offered) part_of(offset).offered.push_back(offset);
  for (const Offset offset : input.consumed) part_of(offset).consumed.push_back(offset);
  std::vector<Consumption> all;
  all.reserve(parts.size());
  for (auto& [writer, part] : parts) all.push_back(std::move(part));
  return all;
}

}  // namespace

bool is_watermark(const TopicLayout& topic, const Record& record) {
  return topic.role == TopicRole::repartition &&
         operators::TimeMarker::from(record.view()).value_or(operators::TimeMarker()).watermark;
}

std::vector<Consumption> consumption_of(const Evidence& evidence) {
  std::map<std::pair<TaskId, NodeId>, std::vector<Taken>> consumed;
  for_each_committed(
      evidence.journal, [&](const journal::Attempt& by, const journal::TaskEvent& event) {
        if (event.kind != journal::TaskEvent::Kind::consumed) return;
        consumed[{event.task, event.subject}].push_back({by.ended_as, event.number, event.entry});
      });

  std::vector<Consumption> inputs;
  for (const TaskId task : evidence.layout.tasks()) {
    for (const NodeId source : evidence.layout.inputs(task)) {
      const TopicPartition partition = evidence.layout.input_partition(task, source);
      const std::vector<Taken>& taken = consumed[{task, source}];
      auto next = taken.begin();
      const auto add_pass = [&](std::size_t attempts_ended, std::optional<Offset> committed) {
        const auto from = next;
        while (next != taken.end() && next->ended_as <= attempts_ended) ++next;
        // There is none if no instance ever got as far as creating it.
        const std::vector<const broker::Partition*> logs =
            evidence.brokers.topics.history(partition);
        for (const broker::Partition* log : logs) {
          Consumption input{.task = task, .partition = partition};
          for (const Taken& each : std::span(from, next)) {
            if (logs.size() == 1 || log->holds(each.offset, *each.entry))
              input.consumed.push_back(each.offset);
          }
          // A pass that ended before the topic was recreated has had nothing of this log.
          const bool is_last = attempts_ended == evidence.journal.attempts_ended;
          if (log == logs.back() && (is_last || logs.size() == 1)) input.committed = committed;
          if (!evidence.any_live) stop_at_truncation(input, *log);
          const TopicLayout& topic = evidence.layout.topic(evidence.layout.topic_of(source));
          input.offered = offered_to(evidence, input, topic, *log);
          if (topic.role == TopicRole::repartition) {
            std::ranges::move(split_by_writer(input, *log), std::back_inserter(inputs));
          } else {
            inputs.push_back(std::move(input));
          }
        }
      };
      const auto [first, last] = evidence.journal.rewinds.equal_range(partition);
      for (auto rewind = first; rewind != last; ++rewind)
        add_pass(rewind->second.attempts_ended, rewind->second.from);
      const auto now = evidence.last_committed(partition);
      add_pass(evidence.journal.attempts_ended, now ? std::optional(now->offset) : std::nullopt);
    }
  }
  return inputs;
}

std::string to_string(const TopicPartition& partition) {
  return fmt::format("topic '{}', partition {}", partition.topic, partition.partition);
}

}  // namespace weir::checkers
