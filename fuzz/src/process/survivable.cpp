#include "process/survivable.hpp"

#include <algorithm>

namespace weir::process {
namespace {

using OperationKind = faults::Operation::Kind;

bool is_local(const StoreSpec& store) { return store.global_topic.empty(); }

bool is_open_to(OperationKind kind, const TopicLayout& topic, const Layout& layout) {
  const Graph& graph = layout.graph();
  const bool is_input = topic.read && !topic.written && !topic.global;
  const bool is_output = topic.written && !topic.read && !topic.global;
  // Instances set up again, which a store without a changelog may not outlast.
  const auto is_unlogged = [](const StoreSpec& store) { return is_local(store) && !store.logged; };
  switch (kind) {
    case OperationKind::add_partitions:
      return is_output || (topic.global && !topic.written) ||
             (is_input && std::ranges::none_of(graph.stores, is_local) &&
              std::ranges::none_of(graph.nodes, &NodeSpec::repartition) &&
              graph.copartitioned.empty());
    case OperationKind::recreate_topic:
      return is_input && std::ranges::none_of(graph.stores, is_unlogged);
    case OperationKind::configure_topic:
      return is_output;
    case OperationKind::delete_records:
      return is_input;
    default:
      return false;
  }
}

Offset committed_in(const broker::Partition& log, const topologies::Cluster& cluster) {
  return cluster.broker()
      .offsets.last_committed(cluster.layout().application_id(), log.name())
      .value_or(CommittedOffset())
      .offset;
}

// No commit for the topic can still come, from work under way or from an instance that wakes.
bool is_done_with(const broker::Topic& topic, const topologies::Cluster& cluster) {
  const auto is_read = [&](const broker::Partition& log) {
    return committed_in(log, cluster) == log.high_watermark();
  };
  return cluster.is_at_rest() && std::ranges::all_of(topic.partitions, is_read) &&
         std::ranges::none_of(cluster.hosts(), [](const auto& entry) {
           return entry.second.state() == topologies::Host::State::paused ||
                  entry.second.state() == topologies::Host::State::disconnected;
         });
}

bool must_have_offsets(const std::string& topic, const topologies::Cluster& cluster) {
  return std::ranges::any_of(cluster.layout().graph().nodes, [&](const NodeSpec& node) {
    return node.kind == NodeKind::source && node.topic == topic &&
           (node.offset_reset ? node.offset_reset : cluster.settings().offset_reset) ==
               OffsetReset::none;
  });
}

}  // namespace

std::vector<const TopicLayout*> topics_open_to(OperationKind kind, const Layout& layout) {
  std::vector<const TopicLayout*> topics;
  for (const TopicLayout& topic : layout.topics()) {
    if (topic.role == TopicRole::external && is_open_to(kind, topic, layout))
      topics.push_back(&topic);
  }
  return topics;
}

bool is_survivable(const faults::Operation& operation, const topologies::Cluster& cluster) {
  if (operation.kind == OperationKind::delete_offsets) return true;
  const std::vector<const TopicLayout*> open = topics_open_to(operation.kind, cluster.layout());
  const auto found = std::ranges::find(open, operation.topic, &TopicLayout::name);
  const broker::Topic* topic = cluster.broker().topics.find(operation.topic);
  if (found == open.end() || topic == nullptr) return false;
  switch (operation.kind) {
    case OperationKind::add_partitions:
      if (operation.partitions <= std::ssize(topic->partitions)) return false;
      // Keys move, and no order holds between a key's records in two partitions.
      if ((*found)->global)
        return std::ranges::all_of(topic->partitions, [](const broker::Partition& log) {
          return log.high_watermark() == 0;
        });
      return !(*found)->read || is_done_with(*topic, cluster);
    case OperationKind::recreate_topic:
      // An advance of stream time is for the topic that it was asked for in.
      return operation.partitions == 0 && is_done_with(*topic, cluster) &&
             !must_have_offsets(operation.topic, cluster) &&
             cluster.journal().advanced_to == no_timestamp;
    case OperationKind::delete_records:
      return operation.partition < std::ssize(topic->partitions) && topic->deletes &&
             operation.offset <=
                 committed_in(topic->partitions[static_cast<std::size_t>(operation.partition)],
                              cluster);
    default:
      return true;
  }
}

}  // namespace weir::process
