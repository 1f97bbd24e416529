#include "report/lookups.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/time.hpp"
#include "document/json_value.hpp"
#include "records/record_json.hpp"
#include "report/paths.hpp"

namespace weir::report {
namespace {

bool has_handling(const Hop& hop, Handling::Kind kind) {
  return std::ranges::count(hop.handlings, kind, &Handling::kind) > 0;
}

// The nodes whose stores answer a join's lookups. Suppress only delays what its parent has.
std::vector<NodeId> tables_asked_by(const Graph& graph, NodeId join) {
  std::vector<NodeId> tables = graph.tables_behind(graph.nodes[join].looks_up.front());
  std::erase_if(tables, [&](NodeId table) {
    return graph.nodes[table].kind == NodeKind::suppress || store_of(graph, table) == nullptr;
  });
  return tables;
}

// A global table that the topology writes itself has no rows among the run's input records.
bool is_own_global_table(const Graph& graph, NodeId table) {
  const std::string& topic = store_of(graph, table)->global_topic;
  return !topic.empty() && std::ranges::any_of(graph.nodes, [&](const NodeSpec& node) {
    return node.kind == NodeKind::sink && node.topic == topic;
  });
}

}  // namespace

Lookups::Lookups(const Paths& paths) : paths_(paths) {
  const Graph& graph = paths.graph();
  std::set<NodeId> tables;
  for (NodeId node = 0; node < graph.nodes.size(); ++node) {
    if (!is_lookup_join(graph, node)) continue;
    for (const NodeId table : tables_asked_by(graph, node)) tables.insert(table);
  }
  for (const NodeId table : tables) {
    if (graph.nodes[table].global) add_global_updates(table);
  }
  for (const Hop& hop : paths.lineage().hops) {
    if (hop.departure || hop.event->fate() != Fate::committed) continue;
    if (tables.contains(hop.node)) add_updates(hop);
    if (clock_of(graph, hop.node) != hop.node && hop.key.bytes != nullptr &&
        !has_handling(hop, Handling::Kind::dropped)) {
      sides_[{hop.node, hop.event->what().task.partition, text_of(hop.key)}].emplace(
          hop.event->number, &hop);
    }
  }
}

void Lookups::add_updates(const Hop& hop) {
  const bool windowed = store_of(paths_.graph(), hop.node)->windows.has_value();
  for (const Handling& handling : hop.handlings) {
    if (handling.kind != Handling::Kind::stored && handling.kind != Handling::Kind::held) continue;
    const auto& [key, value] =
        paths_.application().journal().rows[static_cast<std::size_t>(handling.detail)];
    // The store's serde need not be the topic's, and a stream's key can have either.
    std::set<std::string> spellings{text_of({&key, hop.node})};
    if (!windowed && hop.key.bytes != nullptr) spellings.insert(text_of(hop.key));
    for (const std::string& spelling : spellings) {
      updates_[{hop.node, spelling}].push_back({handling.detail, hop.record,
                                                hop.event->what().task.partition, hop.event->number,
                                                !value});
    }
  }
}

// Instances fill global stores outside any task, so the log has to stand in.
void Lookups::add_global_updates(NodeId table) {
  const Graph& graph = paths_.graph();
  const NodeId source = graph.nodes[table].parents.front();
  const auto& drops = paths_.application().journal().global_drops;
  for (Index index = 0; index < paths_.size(); ++index) {
    const journal::Journal::Input& input = paths_.input(index);
    const auto& [topic, partition] = input.log->name();
    const Record& record = paths_.record(index);
    if (topic != store_of(graph, table)->global_topic || !record.key ||
        !input.log->at(input.offset).committed() ||
        drops.contains({source, partition, input.offset}))
      continue;
    updates_[{table, text_of({&*record.key, table})}].push_back(
        {index, index, partition, record.timestamp, !record.value});
  }
}

std::optional<MissingRow> Lookups::missing_row(const Hop& hop) const {
  const Graph& graph = paths_.graph();
  std::optional<MissingRow> miss;
  // Behind a join of tables, the one that lacks the row says most.
  for (const NodeId table : tables_asked_by(graph, hop.node)) {
    KeyBytes key = graph.nodes[table].global ? KeyBytes() : hop.key;
    if (hop.page != none)
      key = {&paths_.application().journal().pages[static_cast<std::size_t>(hop.page)].key, table};
    if (key.bytes == nullptr || is_own_global_table(graph, table)) return std::nullopt;
    miss = search(table, key, hop);
    if (miss->before != MissingRow::Before::hidden) break;
  }
  return miss;
}

MissingRow Lookups::search(NodeId table, const KeyBytes& key, const Hop& lookup) const {
  using enum MissingRow::Before;
  const StoreSpec& store = *store_of(paths_.graph(), table);
  MissingRow miss{records::show_bytes(*key.bytes, format_of(key)), store.name};
  const auto updates = updates_.find({table, text_of(key)});
  if (updates == updates_.end()) return miss;

  const bool global = paths_.graph().nodes[table].global;
  const bool versioned = store.kind == StoreKind::versioned;
  const bool rewinds =
      store.kind == StoreKind::key_value && paths_.application()
                                                .layout()
                                                .store(paths_.graph().nodes[table].stores.front())
                                                .has_time_limit;
  const Timestamp as_of = versioned || rewinds ? lookup.timestamp : never;
  const Update* current = nullptr;
  const Update* first_newer = nullptr;
  const Update* elsewhere = nullptr;
  for (const Update& update : updates->second) {
    if (!global && update.partition != lookup.event->what().task.partition) {
      if (!update.deletes) elsewhere = &update;
    } else if (update.order >= lookup.updates_before) {
      if (update.deletes) continue;
      miss.later = update.record;
      break;
    } else if (update.timestamp > as_of) {
      if (!update.deletes && (first_newer == nullptr || update.timestamp < first_newer->timestamp))
        first_newer = &update;
    } else if (!versioned || current == nullptr || update.timestamp >= current->timestamp) {
      current = &update;
    }
  }
  const auto blame = [&](const Update* update, MissingRow::Before before) {
    if (update == nullptr || miss.before != nothing) return;
    miss.before = before;
    miss.earlier = update->record;
  };
  if (current != nullptr && current->deletes) blame(current, deleted);
  blame(current, global ? unread : hidden);
  blame(first_newer, newer);
  if (!miss.later) blame(elsewhere, other_task);
  return miss;
}

std::optional<MissingPartner> Lookups::missing_partner(const Hop& hop) const {
  if (hop.key.bytes == nullptr) return std::nullopt;
  const Graph& graph = paths_.graph();
  const std::vector<NodeId>& sides = graph.nodes[clock_of(graph, hop.node)].parents;
  const bool left = hop.node == sides.front();
  MissingPartner miss;
  const auto found = sides_.find(
      {left ? sides.back() : sides.front(), hop.event->what().task.partition, text_of(hop.key)});
  if (found == sides_.end()) return miss;

  const StoreSpec& store = *store_of(graph, graph.nodes[hop.node].looks_up.front());
  const Duration ahead = left ? store.time_windows().size() - store.before : store.before;
  const Duration back = store.time_windows().size() - ahead;
  const Timestamp time = hop.event->number;
  const auto shifted = [&](Duration by) {
    return by.count() < 0 ? time + by.count() : after(time, by);
  };
  const std::multimap<Timestamp, const Hop*>& others = found->second;
  const auto first = others.lower_bound(shifted(-back));
  const auto end = others.upper_bound(shifted(ahead));
  for (auto each = first; each != end && !miss.later_joins; ++each) {
    const Hop& other = *each->second;
    if (other.index < hop.index) {
      miss.expired = other.record;
      continue;
    }
    miss.later_joins = has_handling(other, Handling::Kind::matched);
    if (!miss.later || miss.later_joins) miss.later = other.record;
  }
  const bool next_is_nearer =
      end != others.end() &&
      (first == others.begin() || end->first - time < time - std::prev(first)->first);
  if (first == end) miss.nearest = (next_is_nearer ? end : std::prev(first))->second->record;
  return miss;
}

Format Lookups::format_of(const KeyBytes& key) const {
  const StoreSpec* store = store_of(paths_.graph(), key.node);
  return store != nullptr ? store->key->format() : paths_.format_at(key.node).key;
}

std::string Lookups::text_of(const KeyBytes& key) const {
  return document::plain_text(records::value_to_json(*key.bytes, format_of(key)));
}

}  // namespace weir::report
