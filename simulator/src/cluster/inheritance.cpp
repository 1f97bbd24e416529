#include "cluster/inheritance.hpp"

#include "runtime/internal_topics.hpp"
#include "runtime/offsets_copy.hpp"
#include "state/committed_values.hpp"
#include "upgrade/manifest.hpp"

namespace weir::sim {

const std::vector<Record>& Inheritance::changelog_of(const Layout& layout, TaskId task,
                                                     StoreId store) const {
  static const std::vector<Record> none;
  const auto found = changelogs.find({layout.store(store).name, task.partition});
  return found == changelogs.end() ? none : found->second;
}

std::string Inheritance::metadata_of(const Layout& layout, TaskId task, NodeId source) const {
  const auto found = metadata.find({layout.graph().nodes[source].topic, task.partition});
  return found == metadata.end() ? "" : found->second;
}

void bequeath(const Inheritance& inheritance, const Layout& layout, const Settings& settings,
              Broker& broker) {
  for (const TopicLayout& topic : layout.topics()) {
    if (topic.role != TopicRole::changelog && topic.role != TopicRole::offsets &&
        topic.role != TopicRole::manifest)
      continue;
    if (const Status made = broker.topics.create(internal_topic_spec(layout, topic, settings));
        !made.ok())
      throw ConfigError(made.message);
  }
  broker.topics.find(layout.control(TopicRole::manifest))
      ->append({manifest_key, encode(Manifest{footprint_of(layout)})}, nullptr, 0);
  std::size_t placed = 0;
  for (const TaskId task : layout.tasks()) {
    for (const StoreId store : layout.subtopology(task).stores) {
      const std::vector<Record>& records = inheritance.changelog_of(layout, task, store);
      if (records.empty()) continue;
      Partition& log = *broker.topics.find(layout.changelog_partition(task, store));
      for (const Record& record : records) log.append(record, nullptr, 0);
      ++placed;
    }
    for (const NodeId source : layout.inputs(task)) {
      OffsetMetadata metadata =
          OffsetMetadata::decode(inheritance.metadata_of(layout, task, source))
              .value_or(OffsetMetadata());
      // They are of the cluster that the state was taken from.
      metadata.positions.clear();
      const CommittedOffset start{layout.input_partition(task, source), 0, metadata.encode()};
      broker.offsets.commit(layout.application_id(), {&start, 1});
      broker.topics.find(layout.control(TopicRole::offsets))
          ->append(OffsetsCopy::record_of(start), nullptr, 0);
    }
  }
  if (placed < inheritance.changelogs.size())
    throw TopologyError("the scenario's state is for more partitions than its topics have");
}

}  // namespace weir::sim
