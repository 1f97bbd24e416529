#include "checkers/evidence/event_times.hpp"

#include <algorithm>
#include <map>

namespace weir::checkers {
namespace {

using Input = journal::Journal::Input;

// What the topic's timestamp extractor makes of the record, if it has one.
Timestamp event_time(const Graph& graph, const Input& input, Timestamp so_far) {
  const auto& [topic, partition] = input.log->name();
  const Record& record = input.log->at(input.offset).record;
  const auto source = std::ranges::find_if(graph.nodes, [&name = topic](const NodeSpec& node) {
    return node.kind == NodeKind::source && node.topic == name && node.extractor;
  });
  if (source == graph.nodes.end()) return record.timestamp;
  operators::Coder key(source->key);
  operators::Coder value(source->value);
  try {
    return source->extractor({key.decode(record.key, {topic, true, record.headers}),
                              value.decode(record.value, {topic, false, record.headers}),
                              record.timestamp, record.headers, topic, partition, input.offset},
                             so_far);
  } catch (const std::exception&) {
    return so_far;  // It moves no clock.
  }
}

}  // namespace

// From the committed offsets, which know what a timestamp extractor made of the records.
Timestamp latest_input_time(const topologies::Application& application) {
  const Layout& layout = application.layout();
  Timestamp latest = no_timestamp;
  for (const TaskId task : layout.tasks()) {
    for (const NodeId source : layout.inputs(task)) {
      if (layout.graph().nodes[source].repartition) continue;
      const CommittedOffset committed = application.committed(layout.input_partition(task, source));
      if (const auto metadata = state::OffsetMetadata::decode(committed.metadata))
        latest = std::max(latest, metadata->partition_time);
    }
  }
  return latest;
}

std::vector<Timestamp> event_times(const Graph& graph, const journal::Journal& journal) {
  std::vector<Timestamp> times;
  std::map<TopicPartition, Timestamp> partition_times;
  for (const Input& input : journal.inputs) {
    Timestamp& so_far = partition_times.try_emplace(input.log->name(), no_timestamp).first->second;
    so_far = std::max(so_far, times.emplace_back(event_time(graph, input, so_far)));
  }
  return times;
}

std::vector<Timestamp> event_time_after_each_input(const topologies::Application& application) {
  std::vector<Timestamp> times = event_times(application.layout().graph(), application.journal());
  Timestamp now = 0;
  for (Timestamp& time : times) time = now = std::max(now, time);
  return times;
}

}  // namespace weir::checkers
