#include "topology/describe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/java_hash_order.hpp"
#include "topology/node_order.hpp"

namespace weir::inline topology {
namespace {

std::string names_of(const Graph& graph, const std::vector<NodeId>& nodes) {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const NodeId node : nodes) names.push_back(graph.nodes[node].name);
  return names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "));
}

// Kafka Streams prints lists of stores and topics from a HashSet.
std::vector<std::string> in_hash_order(std::vector<std::string> names) {
  JavaHashOrder().arrange(names, [](const std::string& name) { return java_string_hash(name); });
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

std::string describe_node(const Graph& graph, NodeId id, const NodeOrder& order) {
  const NodeSpec& node = graph.nodes[id];
  const std::string children = names_of(graph, order.children(id));
  const std::string parents = names_of(graph, order.parents(id));
  if (node.kind == NodeKind::source || node.kind == NodeKind::topics_read) {
    return fmt::format("    Source: {} (topics: [{}])\n      --> {}\n", node.name,
                       node.topic.empty() ? topics_of(graph, node.parents) : node.topic, children);
  }
  if (node.kind == NodeKind::topics_written) {
    return fmt::format("    Sink: {} (topics: [{}])\n      <-- {}\n", node.name,
                       topics_of(graph, node.children), parents);
  }
  if (node.kind == NodeKind::sink) {
    return fmt::format("    Sink: {} (topic: {})\n      <-- {}\n", node.name, node.topic, parents);
  }
  const std::vector<std::string> stores = store_names(graph, node);
  return fmt::format("    Processor: {} (stores: [{}])\n      --> {}\n      <-- {}\n", node.name,
                     fmt::join(stores, ", "), children, parents);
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
      text += describe_node(graph, id, order);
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

}  // namespace weir::inline topology
