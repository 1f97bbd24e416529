#include "runtime/changelog_rounds.hpp"

#include <algorithm>
#include <ranges>
#include <set>

namespace weir {
namespace {

std::size_t stores_downstream(const Graph& graph, const Subtopology& subtopology, StoreId store) {
  std::vector<std::size_t> behind(graph.nodes.size());
  std::size_t most = 0;
  for (const NodeId id : std::views::reverse(subtopology.nodes)) {
    for (const NodeId child : graph.nodes[id].children)
      behind[id] =
          std::max(behind[id], behind[child] + (graph.nodes[child].stores.empty() ? 0 : 1));
    if (graph.writes(id, store)) most = std::max(most, behind[id]);
  }
  return most;
}

}  // namespace

void ChangelogRounds::add(const Layout& layout, TaskId task, StoreId store,
                          std::vector<Record> records) {
  const std::size_t depth =
      transactional_ ? 0 : stores_downstream(layout.graph(), layout.subtopology(task), store);
  const auto add_to = [&](Turn turn, std::vector<Record> batch) {
    if (!batch.empty())
      rounds_[{depth, turn}].push_back(
          {layout.changelog_of(store), task.partition, std::move(batch)});
  };
  if (transactional_ || layout.store(store).kind != StoreKind::timers) {
    add_to(Turn::rows, std::move(records));
    return;
  }
  // No row may lack its timer, and no timer be gone before what it did. A key's records keep their
  // order.
  std::set<std::optional<Bytes>> ended;
  std::vector<Record> early;
  std::vector<Record> late;
  for (Record& record : records) {
    if (!record.value) ended.insert(record.key);
    std::vector<Record>& into = ended.contains(record.key) ? late : early;
    into.push_back(std::move(record));
  }
  add_to(Turn::timers_set, std::move(early));
  add_to(Turn::timers_ended, std::move(late));
}

std::vector<ChangelogRounds::Batch> ChangelogRounds::take_next() {
  if (rounds_.empty()) return {};
  return std::move(rounds_.extract(rounds_.begin()).mapped());
}

}  // namespace weir
