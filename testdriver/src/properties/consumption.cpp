#include "properties/consumption.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace weir {
namespace {

struct Taken {
  // Of its attempt.
  std::size_t ended_as = 0;
  Offset offset = 0;
};

std::vector<Offset> offered_to(const Evidence& evidence, const Consumption& input) {
  std::vector<Offset> offered;
  const sim::Partition& log = evidence.broker.topics.at(input.partition);
  for (Offset offset = 0; offset < log.high_watermark(); ++offset) {
    if (log.at(offset).committed()) offered.push_back(offset);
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

}  // namespace

std::vector<Consumption> consumption_of(const Evidence& evidence) {
  std::map<std::pair<TaskId, NodeId>, std::vector<Taken>> consumed;
  for_each_committed(
      evidence.journal, [&](const sim::Attempt& by, const sim::Happening& happening) {
        if (happening.kind != sim::Happening::Kind::consumed) return;
        consumed[{happening.task, happening.subject}].push_back({by.ended_as, happening.number});
      });

  std::vector<Consumption> inputs;
  for (const TaskId task : evidence.layout.tasks()) {
    for (const NodeId source : evidence.layout.inputs(task)) {
      const TopicPartition partition = evidence.layout.input_partition(task, source);
      // No instance ever got as far as creating it.
      if (evidence.broker.topics.find(partition.topic) == nullptr) continue;
      const std::vector<Taken>& taken = consumed[{task, source}];
      auto next = taken.begin();
      const auto add_pass = [&](std::size_t attempts_ended, std::optional<Offset> committed) {
        Consumption input{.task = task, .partition = partition, .committed = committed};
        for (; next != taken.end() && next->ended_as <= attempts_ended; ++next)
          input.consumed.push_back(next->offset);
        input.offered = offered_to(evidence, input);
        inputs.push_back(std::move(input));
      };
      const auto [first, last] = evidence.journal.rewinds.equal_range(partition);
      for (auto rewind = first; rewind != last; ++rewind)
        add_pass(rewind->second.attempts_ended, rewind->second.from);
      const auto now = evidence.broker.offsets.fetch(evidence.layout.application_id(), partition);
      add_pass(evidence.journal.attempts_ended, now ? std::optional(now->offset) : std::nullopt);
    }
  }
  return inputs;
}

std::string to_string(const TopicPartition& partition) {
  return fmt::format("topic '{}', partition {}", partition.topic, partition.partition);
}

}  // namespace weir
