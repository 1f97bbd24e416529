#include "description.hpp"

#include <nlohmann/json.hpp>

#include "scenario/spellings.hpp"
#include "support/names.hpp"
#include "topology/layout.hpp"
#include "topology/lint.hpp"
#include "topology/partition_counts.hpp"

namespace weir::cli {
namespace {

using nlohmann::json;

// In the order of NodeKind.
constexpr std::array node_kinds = {
    "source", "sink", "stateless", "aggregate",   "window_aggregate", "suppress",
    "table",  "join", "processor", "topics_read", "topics_written",   "cogroup_input"};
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
  if (node.kind == NodeKind::sink && node.repartition)
    described["fixed_partitions"] = node.partitions ? json(*node.partitions) : json();
  return described;
}

json to_json(const StoreSpec& store) {
  json described = {{"name", store.name},
                    {"kind", store_kinds.at(static_cast<std::size_t>(store.kind))},
                    {"key", to_json(store.key->format())},
                    {"value", to_json(store.value->format())}};
  described.update({{"logged", store.logged}, {"persistent", store.persistent}});
  described.update({{"unnamed", store.unnamed},
                    {"key_type", name_of(store.key->type())},
                    {"value_type", name_of(store.value->type())}});
  if (store.kind == StoreKind::join_buffer ||
      (store.kind == StoreKind::suppress_buffer && !store.windows))
    described["holds_for"] = store.holds_for.count();
  if (store.kind == StoreKind::versioned) described["history"] = store.history.count();
  if (store.windows) {
    described["emit"] = store.windows->emit() == EmitStrategy::on_close ? "on_close" : "on_update";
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
    if (store.kind == StoreKind::window && described["window"]["type"] == "join")
      described["window"]["before"] = store.before.count();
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
  return {{"format", description_format}, {"subtopologies", std::move(subtopologies)}};
}

// By topic, as the nodes name them.
json partitions_of(const Scenario& scenario, const Graph& graph) {
  std::map<std::string, std::int32_t> counts;
  for (const std::string& topic : external_topics(graph))
    counts[topic] = scenario.topics.at(topic).partitions;
  json described = {{"topics", counts}, {"repartitions", json::object()}};
  try {
    const std::vector<std::int32_t> of_source = source_partitions(graph, counts);
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
      if (graph.nodes[id].kind == NodeKind::source && graph.nodes[id].repartition)
        described["repartitions"][graph.nodes[id].topic] = of_source[id];
    }
  } catch (const TopologyError& error) {
    // It cannot run on these topics, and is still worth a look.
    described["error"] = error.what();
  }
  return described;
}

}  // namespace

json lint_of(const Scenario& scenario) {
  const Topology topology = scenario.topology();
  json found = json::array();
  for (const Lint& each :
       lint(topology.graph(), scenario.config, scenario.checks.waive_key_ownership))
    found.push_back({{"rule", each.rule}, {"name", each.name}, {"message", each.message}});
  return found;
}

json description_of(const Scenario& scenario, Partitions partitions) {
  const Topology topology = scenario.topology();
  json described = to_json(topology.graph());
  described["lint"] = lint_of(scenario);
  if (partitions == Partitions::known)
    described["partitions"] = partitions_of(scenario, topology.graph());
  const auto& properties = scenario.config.properties();
  if (const auto id = properties.find("application.id"); id != properties.end())
    described["application_id"] = id->second;
  return described;
}

}  // namespace weir::cli
