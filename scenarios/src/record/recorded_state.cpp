#include "record/recorded_state.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "format/initial_state.hpp"
#include "state/committed_values.hpp"

namespace weir::record {
namespace {

using Add = std::function<void(std::string)>;

// How far back a partition is read to learn what time it had reached.
constexpr Offset look_back = 10'000;

bool starts_where_committed(const Extent& extent) {
  return std::ranges::all_of(extent.inputs, [&](const auto& input) {
    const auto found = extent.committed.find(input.first);
    return input.second.start == (found == extent.committed.end() ? 0 : found->second.offset);
  });
}

void add_committed_times(const Layout& layout, const Extent& extent, const Add& add) {
  for (const TaskId task : layout.tasks()) {
    for (const NodeId source : layout.inputs(task)) {
      const auto found = extent.committed.find(layout.input_partition(task, source));
      if (found != extent.committed.end() && state::OffsetMetadata::decode(found->second.metadata))
        add(format::metadata_entry_text({layout.graph().nodes[source].topic, task.partition},
                                        found->second.metadata));
    }
  }
}

// Operators then start at their partition's time, as after taking over from Kafka Streams.
void add_estimated_times(admin::Connection& connection, const Layout& layout, const Extent& extent,
                         const Add& add) {
  std::vector<TopicPartition> partitions;
  for (const TaskId task : layout.tasks()) {
    for (const NodeId source : layout.inputs(task)) {
      const TopicPartition partition = layout.input_partition(task, source);
      // An extractor's times are not the records'.
      if (extent.inputs.contains(partition) && !layout.graph().nodes[source].extractor)
        partitions.push_back(partition);
    }
  }
  admin::OffsetRanges before = admin::readable_ranges(connection, partitions);
  for (auto& [partition, range] : before) {
    range.end = extent.inputs.at(partition).start;
    range.start = std::max(range.start, range.end - look_back);
  }
  std::map<TopicPartition, state::OffsetMetadata> reached;
  for (admin::LogReader reader(connection, before); reader.next();) {
    Timestamp& time = reached[reader.partition()].partition_time;
    time = std::max(time, reader.record().timestamp);
  }
  for (const auto& [partition, metadata] : reached)
    add(format::metadata_entry_text({partition.topic, partition.partition}, metadata.encode()));
}

void add_changelogs(admin::Connection& connection, const Layout& layout,
                    const admin::OffsetRanges& ranges, const Add& add) {
  std::map<std::string, std::string> stores;
  for (const TopicLayout& topic : layout.topics()) {
    if (topic.store) stores[topic.name] = layout.store(*topic.store).name;
  }
  for (admin::LogReader reader(connection, ranges); reader.next();) {
    const auto& [topic, partition] = reader.partition();
    if (reader.record().key)
      add(format::changelog_entry_text({stores.at(topic), partition}, reader.record()));
  }
}

std::string what_has_no_changelog(const Graph& graph) {
  std::string text;
  for (const StoreSpec& store : graph.stores) {
    if (!store.logged && store.global_topic.empty())
      text += fmt::format(" Store '{}' has no changelog, and starts empty.", store.name);
  }
  return text;
}

}  // namespace

std::string record_state(admin::Connection& connection, const admin::Deployment& deployment,
                         const Extent& extent, std::optional<Timestamp> starts_at, const Add& add) {
  const Layout& layout = deployment.layout();
  const std::string unlogged = what_has_no_changelog(layout.graph());
  if (starts_where_committed(extent)) {
    add_committed_times(layout, extent, add);
    add_changelogs(connection, layout, extent.changelogs, add);
    return (extent.at_rest
                ? "the state is exact: the whole changelogs, and the times committed with the "
                  "offsets where the input starts."
                : "the state is nearly exact: it is that of the last commit, but the application "
                  "had work under way, so some records may count twice or not at all.") +
           unlogged;
  }
  admin::OffsetRanges earlier = extent.changelogs;
  narrow_to_times(connection, earlier, {}, starts_at);
  add_estimated_times(connection, layout, extent, add);
  add_changelogs(connection, layout, earlier, add);
  return "the state is approximate: each changelog is cut at its first record that is as late as "
         "the input's start. "
         "Updates by late records are misplaced, rows that compaction has since replaced are "
         "missing, and suppress "
         "buffers, whose changelogs go by the wall clock, may be from another moment. "
         "--from-committed is exact." +
         unlogged;
}

}  // namespace weir::record
