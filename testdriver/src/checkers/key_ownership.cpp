#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "checkers/checkers.hpp"

namespace weir::checkers {
namespace {

bool is_waived(const Evidence& evidence, StoreId store) {
  return std::ranges::count(evidence.checks.waive_key_ownership,
                            evidence.layout.store(store).name) > 0;
}

// What decides a row's task: its key without the store's own window. Nothing for a store that only
// holds records on their way.
std::optional<BytesView> owned_key(const StoreSpec& store, BytesView key) {
  if (store.kind == StoreKind::window)
    return key.substr(0, key.size() - suffix_bytes(store.time_windows()));
  const bool in_passing = store.kind == StoreKind::suppress_buffer ||
                          store.kind == StoreKind::unmatched ||
                          store.kind == StoreKind::join_buffer;
  return in_passing ? std::nullopt : std::optional(key);
}

void check_stores(const Evidence& evidence, Findings& findings) {
  absl::flat_hash_map<std::pair<StoreId, BytesView>, TaskId> owners;
  for_each_committed(evidence.journal, [&](const journal::Attempt&,
                                           const journal::TaskEvent& event) {
    if (event.kind != journal::TaskEvent::Kind::stored || findings.failure()) return;
    const StoreSpec& store = evidence.layout.store(event.subject);
    const journal::Journal::Row& row = evidence.journal.row_of(event);
    const std::optional<BytesView> key = owned_key(store, row.key);
    if (!key) return;
    const TaskId owner = owners.try_emplace({event.subject, *key}, event.task).first->second;
    if (owner == event.task || is_waived(evidence, event.subject)) return;
    findings.fail(
        Property::key_ownership, "store " + store.name,
        fmt::format("key {} of store '{}' is written by task {} and by task {}, so each has only a "
                    "part of its state",
                    evidence.print(key, (store.inner_key ? store.inner_key : store.key)->format()),
                    store.name, to_string(owner), to_string(event.task)));
  });
}

using Placements = std::map<Bytes, std::set<std::int32_t>>;

// By each key as `common` writes it, since the two sides of a join can have different serdes.
Placements placements_in(const Evidence& evidence, NodeId source, const NodeSpec& common) {
  const NodeSpec& node = evidence.layout.graph().nodes[source];
  const broker::Topic* topic = evidence.brokers.topics.find(evidence.layout.topic_name_of(source));
  Placements placements;
  if (topic == nullptr || node.key->type() != common.key->type()) return placements;
  operators::Coder read(node.key);
  operators::Coder write(common.key);
  for (const broker::Partition& log : topic->partitions) {
    for (const broker::LogEntry& entry : log.committed()) {
      const Record& record = entry.record;
      try {
        const void* key = read.decode(record.key, {log.name().topic, true, record.headers});
        if (const auto bytes = write.encode(key, {common.topic, true}))
          placements[Bytes(*bytes)].insert(log.name().partition);
      } catch (const std::exception&) {
        continue;  // It meets no partner anyway.
      }
    }
  }
  return placements;
}

bool needs_no_check(const Evidence& evidence, const Copartitioning& group) {
  const Layout& layout = evidence.layout;
  const NodeId first = group.sources.front();
  if (layout.topic(layout.topic_of(first)).partitions == 1) return true;
  return std::ranges::any_of(layout.graph().subtopologies, [&](const Subtopology& each) {
    return std::ranges::count(each.sources, first) > 0 &&
           std::ranges::any_of(each.stores, [&](StoreId id) { return is_waived(evidence, id); });
  });
}

void check_join(const Evidence& evidence, const Copartitioning& group, Findings& findings) {
  const Layout& layout = evidence.layout;
  const NodeSpec& common = layout.graph().nodes[group.sources.front()];
  std::map<Bytes, std::pair<NodeId, std::set<std::int32_t>>> first_seen;
  for (const NodeId source : group.sources) {
    for (const auto& [key, partitions] : placements_in(evidence, source, common)) {
      const auto& [other, others] = first_seen.try_emplace(key, source, partitions).first->second;
      if (others == partitions) continue;
      findings.fail(
          Property::key_ownership, "join " + group.join,
          fmt::format("key {} is in partition {} of topic '{}' but in partition {} of topic '{}', "
                      "so its records miss each other in join '{}'",
                      evidence.print(key, common.key->format()), fmt::join(others, " and "),
                      layout.topic_name_of(other), fmt::join(partitions, " and "),
                      layout.topic_name_of(source), group.join));
      return;
    }
  }
}

}  // namespace

void check_key_ownership(const Evidence& evidence, Findings& findings) {
  for (const Copartitioning& group : evidence.layout.graph().copartitioned) {
    if (!needs_no_check(evidence, group)) check_join(evidence, group, findings);
  }
  check_stores(evidence, findings);
}

}  // namespace weir::checkers
