#include "properties/consumption.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace weir {

std::vector<Consumption> consumption_of(const Evidence& evidence) {
  std::map<std::pair<TaskId, NodeId>, std::vector<Offset>> consumed;
  for_each_committed(evidence.journal, [&](const sim::Attempt&, const sim::Happening& happening) {
    if (happening.kind != sim::Happening::Kind::consumed) return;
    consumed[{happening.task, happening.subject}].push_back(happening.number);
  });

  std::vector<Consumption> inputs;
  for (const TaskId task : evidence.layout.tasks()) {
    for (const NodeId source : evidence.layout.inputs(task)) {
      Consumption input{.task = task,
                        .partition = evidence.layout.input_partition(task, source),
                        .consumed = std::move(consumed[{task, source}])};
      // No instance ever got as far as creating it.
      if (evidence.broker.topics.find(input.partition.topic) == nullptr) continue;
      const sim::Partition& log = evidence.broker.topics.at(input.partition);
      for (Offset offset = 0; offset < log.high_watermark(); ++offset) {
        if (log.at(offset).committed()) input.offered.push_back(offset);
      }
      const auto [first, last] = evidence.journal.passed_over.equal_range({task, source});
      for (auto passed = first; passed != last; ++passed) {
        std::erase_if(input.offered, [&](Offset offset) {
          return offset >= passed->second.start && offset < passed->second.end &&
                 std::ranges::count(input.consumed, offset) == 0;
        });
      }
      if (const auto committed =
              evidence.broker.offsets.fetch(evidence.layout.application_id(), input.partition)) {
        input.committed = committed->offset;
      }
      inputs.push_back(std::move(input));
    }
  }
  return inputs;
}

std::string to_string(const TopicPartition& partition) {
  return fmt::format("topic '{}', partition {}", partition.topic, partition.partition);
}

}  // namespace weir
