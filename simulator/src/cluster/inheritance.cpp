#include "cluster/inheritance.hpp"

#include "runtime/internal_topics.hpp"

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
  std::size_t placed = 0;
  for (const TaskId task : layout.tasks()) {
    for (const StoreId store : layout.subtopology(task).stores) {
      const std::vector<Record>& records = inheritance.changelog_of(layout, task, store);
      if (records.empty()) continue;
      const TopicLayout& topic = layout.topic(layout.changelog_of(store));
      if (const Status made = broker.topics.create(internal_topic_spec(layout, topic, settings));
          !made.ok())
        throw ConfigError(made.message);
      Partition& log = *broker.topics.find(layout.changelog_partition(task, store));
      for (const Record& record : records) log.append(record, nullptr, 0);
      ++placed;
    }
    for (const NodeId source : layout.inputs(task)) {
      const CommittedOffset start{layout.input_partition(task, source), 0,
                                  inheritance.metadata_of(layout, task, source)};
      if (!start.metadata.empty()) broker.offsets.commit(layout.application_id(), {&start, 1});
    }
  }
  if (placed < inheritance.changelogs.size())
    throw TopologyError("the scenario's state is for more partitions than its topics have");
}

}  // namespace weir::sim
