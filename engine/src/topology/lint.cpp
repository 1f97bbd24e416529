#include "topology/lint.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <set>

#include "config/settings.hpp"
#include "topology/time_order.hpp"

namespace weir::inline topology {
namespace {

// Enough for a day that advances by the minute.
constexpr std::int64_t most_windows_for_a_record = 2'000;

void lint_store(const StoreSpec& store, std::vector<Lint>& found) {
  // A global store is built from its topic, whatever its name.
  if (!store.global_topic.empty()) return;
  const auto add = [&](const char* rule, std::string_view what) {
    found.push_back({rule, store.name, fmt::format("store '{}' {}", store.name, what)});
  };
  if (store.unnamed) {
    add("unnamed_store",
        "has a generated name, which changes when a node is added before it, and then its state "
        "is left behind. Name it.");
  }
  if (!store.logged) {
    add("unlogged_store",
        "has no changelog, so it starts empty when its task moves or its disk is lost. Log it, "
        "unless no result depends on it.");
  }
  if (store.kind == StoreKind::window && !store.regroups_windows &&
      store.time_windows().kind() == detail::WindowKind::aligned) {
    const std::int64_t each = store.time_windows().size() / store.time_windows().advance();
    if (each > most_windows_for_a_record) {
      add("many_windows", fmt::format("puts each record in {} windows. Check the unit of their "
                                      "advance, or use sliding windows.",
                                      each));
    }
  }
  if (store.unbounded) {
    add("unbounded_suppress",
        fmt::format("is a suppress buffer with no bound, so it grows with the number of keys until "
                    "memory runs out. Give it max_records or max_bytes{}.",
                    store.windows ? ", or have the aggregation emit on_close in its place" : ""));
  }
}

// The DSL repartitions by itself before aggregations and joins, but never before a processor.
void lint_key_changes(const Graph& graph, std::span<const std::string> spread_stores,
                      std::vector<Lint>& found) {
  // By node, the last one before it in its task that may have changed the key.
  std::vector<const NodeSpec*> changer(graph.nodes.size());
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const NodeSpec& node = graph.nodes[id];
    for (const NodeId parent : node.parents) {
      if (changer[id] != nullptr) break;
      changer[id] = graph.nodes[parent].changes_key ? &graph.nodes[parent] : changer[parent];
    }
    if (node.kind != NodeKind::processor || changer[id] == nullptr) continue;
    const auto store = std::ranges::find_if(node.stores, [&](StoreId each) {
      return std::ranges::count(spread_stores, graph.stores[each].name) == 0;
    });
    if (store == node.stores.end()) continue;
    found.push_back(
        {"key_change_without_repartition", node.name,
         fmt::format("processor '{}' has store '{}' and follows '{}', which may change the key, so "
                     "one key's records can reach several tasks. Add a repartition between them.",
                     node.name, graph.stores[*store].name, changer[id]->name)});
  }
}

// A stream's filter drops an update, where a table's filter turns it into a delete.
void lint_filters_before_tables(const Graph& graph, std::vector<Lint>& found) {
  // By node, a stream's filter that its records have passed, with no state on the way since.
  std::vector<const NodeSpec*> filter(graph.nodes.size());
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const NodeSpec& node = graph.nodes[id];
    // A repartition's sink stands just before its source.
    const NodeSpec* passed =
        node.kind == NodeKind::source && node.repartition ? filter[id - 1] : nullptr;
    for (const NodeId parent : node.parents) {
      if (passed == nullptr) passed = filter[parent];
    }
    if (node.kind == NodeKind::stateless || node.repartition)
      filter[id] = node.filters_stream ? &node : passed;
    if (node.kind != NodeKind::table || passed == nullptr) continue;
    found.push_back(
        {"filter_before_to_table", passed->name,
         fmt::format("filter '{}' drops records before to_table '{}', so a key whose new value it "
                     "rejects keeps its old row for ever. Call to_table() first and filter the "
                     "table, which deletes that row.",
                     passed->name, node.name)});
  }
}

// A regrouping and a foreign-key join send a table's changes as deltas, which are right only if
// each is applied once. Each has one store among the nodes that carry the deltas.
void lint_repeated_changes(const Graph& graph, std::vector<Lint>& found) {
  for (const NodeSpec& node : graph.nodes) {
    if (!node.carries_changes || node.stores.empty()) continue;
    const std::string& store = graph.stores[node.stores.front()].name;
    const std::string_view harm =
        node.kind == NodeKind::aggregate
            ? "aggregates a regrouped table. Under at_least_once, a crash can add or subtract a "
              "row twice"
            : "belongs to a foreign-key join. Under at_least_once, a crash can make it act on "
              "changes out of order";
    found.push_back({"needs_exactly_once", store,
                     fmt::format("store '{}' {}, and no later record need put that right. Set "
                                 "processing.guarantee to exactly_once_v2.",
                                 store, harm)});
  }
}

// Whether a table that the join looks up can have rows which it cannot hide from older records.
bool meets_newer_rows(const Graph& graph, const TimeOrder& order, NodeId join) {
  for (const NodeId table : graph.tables_behind(graph.nodes[join].looks_up.front())) {
    const StoreId store = graph.nodes[table].stores.front();
    for (const NodeId stream : graph.sources_of(join)) {
      const auto waits = [&](NodeId source) { return order.waits_for(source, stream); };
      if (!order.keeps_past_for(store, stream) &&
          !std::ranges::all_of(graph.sources_of(table), waits))
        return true;
    }
  }
  return false;
}

void lint_lookups(const Graph& graph, std::vector<Lint>& found) {
  const TimeOrder order(graph, std::vector<bool>(graph.nodes.size(), true));
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    if (!is_stream_table_join(graph, id)) continue;
    const NodeSpec& join = graph.nodes[id];
    bool stream_runs_ahead = false;
    for (const NodeId stream : graph.sources_of(id)) {
      for (const NodeId table : graph.sources_of(join.looks_up.front()))
        stream_runs_ahead = stream_runs_ahead || !order.waits_for(stream, table);
    }
    const auto is_mixed = [&](NodeId source) { return order.is_mixed(source); };
    std::string_view harm;
    if (stream_runs_ahead && join.stores.empty()) {
      harm = "miss older rows. Add a repartition to the stream just before the join";
    } else if (join.stores.empty() &&
               std::ranges::any_of(graph.sources_of(join.looks_up.front()), is_mixed)) {
      harm = "miss older rows. Repartition all inputs of the table before they meet";
    } else if (meets_newer_rows(graph, order, id)) {
      harm = "meet newer rows. Look them up in a table with a history";
    }
    if (harm.empty()) continue;
    found.push_back(
        {"lookup_in_cycle", join.name,
         fmt::format("join '{}' depends on a task that reads a repartition which it feeds itself, "
                     "and cannot wait for that. In a backlog, a record can {}.",
                     join.name, harm)});
  }
}

// By input topic, the topics that its records can be written to with no other input between.
using TopicEdges = std::map<std::string, std::set<std::string>>;

TopicEdges topic_edges(const Graph& graph) {
  const std::vector<std::set<std::string>> origins = graph.origins();
  TopicEdges edges;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const NodeSpec& node = graph.nodes[id];
    if (node.kind != NodeKind::sink || node.repartition) continue;
    for (const std::string& origin : origins[id]) edges[origin].insert(node.topic);
  }
  return edges;
}

// A shortest way from `start` back to it, with both ends.
std::optional<std::vector<std::string>> cycle_from(const std::string& start,
                                                   const TopicEdges& edges) {
  std::set<std::string> seen;
  for (std::deque<std::vector<std::string>> ways{{start}}; !ways.empty(); ways.pop_front()) {
    const auto next = edges.find(ways.front().back());
    if (next == edges.end()) continue;
    for (const std::string& topic : next->second) {
      if (!seen.insert(topic).second) continue;
      std::vector<std::string> longer = ways.front();
      longer.push_back(topic);
      if (topic == start) return longer;
      ways.push_back(std::move(longer));
    }
  }
  return std::nullopt;
}

void lint_cycles(const Graph& graph, std::vector<Lint>& found) {
  const TopicEdges edges = topic_edges(graph);
  std::set<std::string> told;
  for (const auto& [topic, written] : edges) {
    const auto cycle = told.contains(topic) ? std::nullopt : cycle_from(topic, edges);
    if (!cycle) continue;
    told.insert(cycle->begin(), cycle->end());
    found.push_back({"topic_cycle", topic,
                     fmt::format("records of topic '{}' can come back to it ({}), and may go round "
                                 "for ever. Make sure that a filter ends the cycle.",
                                 topic, fmt::join(*cycle, " -> "))});
  }
}

}  // namespace

std::vector<Lint> lint(const Graph& graph, const Config& config,
                       std::span<const std::string> spread_stores) {
  std::vector<Lint> found;
  for (const StoreSpec& store : graph.stores) lint_store(store, found);
  lint_key_changes(graph, spread_stores, found);
  lint_filters_before_tables(graph, found);
  lint_cycles(graph, found);
  lint_lookups(graph, found);
  if (!config::is_exactly_once(config)) lint_repeated_changes(graph, found);
  return found;
}

std::string lint_text(std::span<const Lint> found) {
  std::string text;
  for (const Lint& each : found) text += fmt::format("lint: {}: {}\n", each.rule, each.message);
  return text;
}

}  // namespace weir::inline topology
