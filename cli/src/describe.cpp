#include "topology/describe.hpp"

#include <algorithm>
#include <array>

#include "commands.hpp"
#include "json_output.hpp"
#include "scenario/registry.hpp"
#include "scenario/spellings.hpp"

namespace weir::cli {
namespace {

using nlohmann::json;

// In the order of NodeKind and of StoreKind.
constexpr std::array node_kinds = {
    "source", "sink", "stateless", "aggregate",   "window_aggregate", "suppress",
    "table",  "join", "processor", "topics_read", "topics_written",   "cogroup_input"};
constexpr std::array store_kinds = {"key_value", "window",      "suppress_buffer", "unmatched",
                                    "versioned", "join_buffer", "timers"};
// In the order of WindowKind.
constexpr std::array window_kinds = {"hopping", "sliding", "session", "join", "free"};

json to_json(const Format& format) {
  json described = {{"encoding", spelling_of(format.encoding, encoding_names)}};
  for (const Duration size : format.window_sizes) described["window_sizes"].push_back(size.count());
  return described;
}

json to_json(const Graph& graph, const NodeSpec& node) {
  json described = {{"name", node.name},
                    {"kind", node_kinds.at(static_cast<std::size_t>(node.kind))},
                    {"children", json::array()}};
  for (const NodeId child : node.children) described["children"].push_back(graph.nodes[child].name);
  for (const StoreId store : node.stores) described["stores"].push_back(graph.stores[store].name);
  if (!node.topic.empty()) {
    described.update({{"topic", node.topic},
                      {"repartition", node.repartition},
                      {"key", to_json(node.key->format())},
                      {"value", to_json(node.value->format())}});
  }
  return described;
}

json to_json(const StoreSpec& store) {
  json described = {{"name", store.name},
                    {"kind", store_kinds.at(static_cast<std::size_t>(store.kind))},
                    {"key", to_json(store.key->format())},
                    {"value", to_json(store.value->format())}};
  described.update({{"logged", store.logged}, {"persistent", store.persistent}});
  if (store.kind == StoreKind::versioned) described["history"] = store.history.count();
  if (store.windows) {
    described["window"] = {
        {"type", store.windows->kind() == detail::WindowKind::aligned &&
                         store.windows->advance() == store.windows->size()
                     ? "tumbling"
                     : window_kinds.at(static_cast<std::size_t>(store.windows->kind()))},

        {"size", store.windows->size().count()},
        {"grace", store.windows->grace().count()},
        {"retention", store.windows->retention().count()}};
    if (described["window"]["type"] == "hopping")
      described["window"]["advance"] = store.windows->advance().count();
  }
  return described;
}

json to_json(const Graph& graph) {
  json subtopologies = json::array();
  for (const Subtopology& subtopology : graph.subtopologies) {
    json described = {
        {"id", subtopologies.size()}, {"global", subtopology.global}, {"stores", json::array()}};
    for (const NodeId node : subtopology.nodes)
      described["nodes"].push_back(to_json(graph, graph.nodes[node]));
    for (const StoreId store : subtopology.stores)
      described["stores"].push_back(to_json(graph.stores[store]));
    subtopologies.push_back(std::move(described));
  }
  return {{"format", 1}, {"subtopologies", std::move(subtopologies)}};
}

}  // namespace

int describe(const Subject& subject, const std::string& format) {
  const Topology topology = load(subject, Steps::left_out).topology();
  if (format == "json") {
    print_json(to_json(topology.graph()));
  } else {
    fmt::print("{}",
               format == "mermaid" ? describe_mermaid(topology.graph()) : topology.describe());
  }
  return exit_held;
}

int list(bool json) {
  std::size_t width = 0;
  for (const RegisteredTopology& each : registered_topologies())
    width = std::max(width, each.name.size());
  for (const RegisteredTopology& each : registered_topologies()) {
    if (json) {
      print_json({{"name", each.name}, {"summary", each.summary}});
    } else {
      fmt::print("{:{}}  {}\n", each.name, width, each.summary);
    }
  }
  return exit_held;
}

}  // namespace weir::cli
