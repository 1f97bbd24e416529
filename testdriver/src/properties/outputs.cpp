#include "properties/outputs.hpp"

#include <algorithm>
#include <set>

namespace weir {

std::vector<Output> outputs_of(const sim::Cluster& cluster) {
  std::vector<Output> outputs;
  std::set<std::string_view> topics;
  for (const NodeSpec& node : cluster.layout().graph().nodes) {
    if (node.kind != NodeKind::sink || node.repartition || !topics.insert(node.topic).second)
      continue;
    for (const sim::Partition& log : cluster.broker().topics.find(node.topic)->partitions) {
      for (Offset offset = 0; offset < log.high_watermark(); ++offset) {
        const sim::LogEntry& entry = log.at(offset);
        if (entry.committed() && entry.tag != 0) outputs.push_back({&node, &entry});
      }
    }
  }
  std::ranges::sort(outputs, {}, [](const Output& output) { return output.entry->written_as; });
  return outputs;
}

// From the committed offsets, which know what a timestamp extractor made of the records.
Timestamp latest_input_time(const sim::Cluster& cluster) {
  const Layout& layout = cluster.layout();
  Timestamp latest = no_timestamp;
  for (const TaskId task : layout.tasks()) {
    for (const NodeId source : layout.inputs(task)) {
      if (layout.graph().nodes[source].repartition) continue;
      const auto committed = cluster.broker().offsets.fetch(layout.application_id(),
                                                            layout.input_partition(task, source));
      if (const auto metadata = OffsetMetadata::decode(committed ? committed->metadata : ""))
        latest = std::max(latest, metadata->partition_time);
    }
  }
  return latest;
}

}  // namespace weir
