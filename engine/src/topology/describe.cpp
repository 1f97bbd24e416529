#include "topology/describe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace weir {
namespace {

// Kafka Streams lists a node with more behind it first, and equals by name.
class NodeOrder {
 public:
  explicit NodeOrder(const Graph& graph) : graph_(graph), sizes_(graph.nodes.size(), 1) {
    for (NodeId id = graph.nodes.size(); id-- > 0;) {
      for (const NodeId child : shown(graph.nodes[id].children)) sizes_[id] += sizes_[child];
    }
  }

  std::vector<NodeId> sorted(std::vector<NodeId> ids) const {
    ids = shown(std::move(ids));
    std::ranges::sort(ids, [&](NodeId a, NodeId b) {
      if (sizes_[a] != sizes_[b]) return sizes_[a] > sizes_[b];
      return graph_.nodes[a].name < graph_.nodes[b].name;
    });
    return ids;
  }

  std::string names(const std::vector<NodeId>& ids) const {
    std::vector<std::string> names;
    for (const NodeId id : sorted(ids)) names.push_back(graph_.nodes[id].name);
    return names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "));
  }

 private:
  std::vector<NodeId> shown(std::vector<NodeId> ids) const {
    std::erase_if(ids, [&](NodeId id) { return graph_.nodes[id].hidden; });
    return ids;
  }

  const Graph& graph_;
  std::vector<std::size_t> sizes_;
};

// Kafka Streams prints lists from a HashSet, and so by the bucket of each name's hashCode().
std::vector<std::string> in_hash_order(std::vector<std::string> names) {
  std::ranges::stable_sort(names, {}, [](const std::string& name) {
    std::uint32_t hash = 0;
    for (const char letter : name) hash = (31 * hash) + static_cast<std::uint8_t>(letter);
    return (hash ^ hash >> 16) % 16;
  });
  return names;
}

std::vector<std::string> store_names(const Graph& graph, const NodeSpec& node) {
  if (graph.nodes[node.parents.front()].kind == NodeKind::cogroup_input) return {};
  std::vector<StoreId> stores =
      (node.kind == NodeKind::cogroup_input ? graph.nodes[node.children.front()] : node).stores;
  for (const NodeId table : node.looks_up) {
    if (!graph.nodes[table].global)
      std::ranges::copy(graph.stores_behind(table), std::back_inserter(stores));
  }
  std::vector<std::string> names;
  for (const StoreId store : stores) {
    const std::string& name = graph.stores[store].name;
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return in_hash_order(std::move(names));
}

std::string topics_of(const Graph& graph, const std::vector<NodeId>& nodes) {
  std::vector<std::string> topics;
  topics.reserve(nodes.size());
  for (const NodeId node : nodes) topics.push_back(graph.nodes[node].topic);
  return fmt::format("{}", fmt::join(in_hash_order(std::move(topics)), ", "));
}

std::string describe_node(const Graph& graph, const NodeSpec& node, const NodeOrder& order) {
  if (node.kind == NodeKind::source || node.kind == NodeKind::topics_read) {
    return fmt::format("    Source: {} (topics: [{}])\n      --> {}\n", node.name,
                       node.topic.empty() ? topics_of(graph, node.parents) : node.topic,
                       order.names(node.children));
  }
  if (node.kind == NodeKind::topics_written) {
    return fmt::format("    Sink: {} (topics: [{}])\n      <-- {}\n", node.name,
                       topics_of(graph, node.children), order.names(node.parents));
  }
  if (node.kind == NodeKind::sink) {
    return fmt::format("    Sink: {} (topic: {})\n      <-- {}\n", node.name, node.topic,
                       order.names(node.parents));
  }
  const std::vector<std::string> stores = store_names(graph, node);
  return fmt::format("    Processor: {} (stores: [{}])\n      --> {}\n      <-- {}\n", node.name,
                     fmt::join(stores, ", "), order.names(node.children),
                     order.names(node.parents));
}

}  // namespace

std::string describe_text(const Graph& graph) {
  const NodeOrder order(graph);
  std::string text = "Topologies:\n ";
  for (std::size_t index = 0; index < graph.subtopologies.size(); ++index) {
    const bool global = graph.subtopologies[index].global;
    text += fmt::format("  Sub-topology: {}{}\n", index,
                        global ? " for global store (will not generate tasks)" : "");
    for (const NodeId id : order.sorted(graph.subtopologies[index].nodes)) {
      text += describe_node(graph, graph.nodes[id], order);
    }
    if (!global) text += '\n';
  }
  return text;
}

std::string describe_mermaid(const Graph& graph) {
  std::string text = "flowchart TD\n";
  for (std::size_t index = 0; index < graph.subtopologies.size(); ++index) {
    const Subtopology& subtopology = graph.subtopologies[index];
    text += fmt::format("  subgraph sub{0}[\"Sub-topology {0}\"]\n", index);
    for (const NodeId id : subtopology.nodes) {
      text += fmt::format("    n{}[\"{}\"]\n", id, graph.nodes[id].name);
    }
    for (const StoreId id : subtopology.stores) {
      text += fmt::format("    s{}[(\"{}\")]\n", id, graph.stores[id].name);
    }
    text += "  end\n";
  }

  std::vector<std::string> topics;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const NodeSpec& node = graph.nodes[id];
    if (!node.topic.empty()) {
      const auto topic = std::ranges::find(topics, node.topic) - topics.begin();
      if (topic == std::ssize(topics)) {
        topics.push_back(node.topic);
        text += fmt::format("  t{}[/\"{}\"/]\n", topic, node.topic);
      }
      text += node.kind == NodeKind::source ? fmt::format("  t{} --> n{}\n", topic, id)
                                            : fmt::format("  n{} --> t{}\n", id, topic);
    }
    for (const NodeId child : node.children) text += fmt::format("  n{} --> n{}\n", id, child);
    for (const StoreId store : node.stores) text += fmt::format("  n{} -.- s{}\n", id, store);
    for (const NodeId table : node.looks_up) {
      for (const StoreId store : graph.stores_behind(table))
        text += fmt::format("  s{} -.-> n{}\n", store, id);
    }
  }
  return text;
}

}  // namespace weir
