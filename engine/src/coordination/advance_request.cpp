#include "coordination/advance_request.hpp"

#include "shared/control_messages.hpp"

namespace weir::coordination {

AdvanceRequest::AdvanceRequest(const Layout& layout, Log& log, Clock& clock, Timestamp time)
    : layout_(layout),
      log_(log),
      time_(time),
      publisher_(log, clock, layout.application_id() + "-advance",
                 layout.control(TopicRole::advances)) {
  if (time < 0) throw Error("stream time cannot be advanced to a negative time");
}

Progress AdvanceRequest::step() {
  if (published_) return publisher_.step();

  shared::Advance advance{.time = time_};
  std::vector<TopicPartition> partitions;
  for (const TaskId task : layout_.tasks()) {
    for (const NodeId source : layout_.inputs(task)) {
      const TopicLayout& topic = layout_.topic(layout_.topic_of(source));
      if (topic.role != TopicRole::external) continue;
      advance.inputs[topic.name].cluster_id = topic.cluster_id;
      partitions.push_back(layout_.input_partition(task, source));
    }
  }
  const auto ranges = log_.admin().offset_ranges(partitions);
  if (!succeeded(ranges.status, "find the ends of the input topics")) return Progress::blocked;
  // Tasks are sorted, so each topic's partitions come in order.
  for (std::size_t i = 0; i < partitions.size(); ++i) {
    advance.inputs[partitions[i].topic].ends.push_back(ranges.value[i].end);
  }
  // The topic is compacted, and each time is to be kept.
  publisher_.publish(std::to_string(time_), shared::encode(advance));
  published_ = true;
  return Progress::worked;
}

}  // namespace weir::coordination
