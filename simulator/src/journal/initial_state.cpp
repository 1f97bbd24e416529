#include "journal/initial_state.hpp"

#include "coordination/topics/internal_topics.hpp"
#include "coordination/upgrade/manifest.hpp"
#include "restore/offsets_copy.hpp"
#include "state/committed_values.hpp"

namespace weir::journal {

const std::vector<Record>& InitialState::changelog_of(const Layout& layout, TaskId task,
                                                      StoreId store) const {
  static const std::vector<Record> none;
  const auto found = changelogs.find({layout.store(store).name, task.partition});
  return found == changelogs.end() ? none : found->second;
}

state::OffsetMetadata InitialState::metadata_of(const Layout& layout, TaskId task,
                                                NodeId source) const {
  const auto found = metadata.find({layout.graph().nodes[source].topic, task.partition});
  return state::OffsetMetadata::decode(found == metadata.end() ? "" : found->second)
      .value_or(state::OffsetMetadata());
}

void write_initial_state(const InitialState& initial_state, const Layout& layout,
                         const config::Settings& settings, broker::Cluster& brokers) {
  for (const TopicLayout& topic : layout.topics()) {
    if (topic.role != TopicRole::changelog && topic.role != TopicRole::offsets &&
        topic.role != TopicRole::manifest)
      continue;
    if (const Status made =
            brokers.topics.create(coordination::internal_topic_spec(layout, topic, settings));
        !made.ok())
      throw ConfigError(made.message);
  }
  brokers.topics.find(layout.control(TopicRole::manifest))
      ->append({coordination::manifest_key,
                coordination::encode(coordination::Manifest{coordination::footprint_of(layout)})},
               nullptr, 0);
  std::size_t placed = 0;
  for (const TaskId task : layout.tasks()) {
    for (const StoreId store : layout.subtopology(task).stores) {
      const std::vector<Record>& records = initial_state.changelog_of(layout, task, store);
      if (records.empty()) continue;
      broker::Partition& log = *brokers.topics.find(layout.changelog_partition(task, store));
      for (const Record& record : records) log.append(record, nullptr, 0);
      ++placed;
    }
    for (const NodeId source : layout.inputs(task)) {
      state::OffsetMetadata metadata = initial_state.metadata_of(layout, task, source);
      // Positions belong to the cluster that the state was taken from.
      metadata.positions.clear();
      const CommittedOffset start{layout.input_partition(task, source), 0, metadata.encode()};
      brokers.offsets.commit(layout.application_id(), {&start, 1});
      brokers.topics.find(layout.control(TopicRole::offsets))
          ->append(restore::OffsetsCopy::record_of(start), nullptr, 0);
    }
  }
  if (placed < initial_state.changelogs.size())
    throw TopologyError("the scenario's state is for more partitions than its topics have");
}

}  // namespace weir::journal
