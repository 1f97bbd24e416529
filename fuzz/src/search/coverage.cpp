#include "search/coverage.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

namespace weir::searching {
namespace {

using Event = journal::TaskEvent::Kind;

void mark(Coverage::Nodes& nodes, NodeId node) {
  if (node < nodes.size()) nodes.set(node);
}

bool is_late(DropReason reason) {
  return reason == DropReason::window_closed || reason == DropReason::diverted_as_late ||
         reason == DropReason::expired;
}

void count_windows(const topologies::Cluster& cluster, Coverage& coverage) {
  struct Seen {
    NodeId node = 0;
    Timestamp time = no_timestamp;
    std::set<BytesView> windows;
  };
  const Graph& graph = cluster.layout().graph();
  std::map<std::pair<TaskId, StoreId>, Seen> stores;
  checkers::for_each_committed(
      cluster.journal(), [&](const journal::Attempt&, const journal::TaskEvent& event) {
        if (event.kind == Event::dropped && is_late(event.reason)) {
          ++coverage.late_drops;
          mark(coverage.had_late_record, event.subject);
        }
        const std::optional<StoreId> store = checkers::store_concerned(graph, event);
        if (!store || graph.stores[*store].kind != StoreKind::window) return;
        Seen& seen = stores[{event.task, *store}];
        if (event.kind == Event::stored) {
          const journal::Journal::Row& row = cluster.journal().row_of(event);
          // A session that is merged into another is deleted.
          if (row.value) {
            seen.windows.insert(row.key);
          } else {
            seen.windows.erase(row.key);
          }
        } else if ((event.kind == Event::record_reached || event.kind == Event::time_reached) &&
                   graph.nodes[event.subject].kind == NodeKind::window_aggregate) {
          seen.node = event.subject;
          seen.time = std::max(seen.time, event.number);
        }
      });
  for (const auto& [place, seen] : stores) {
    if (seen.time == no_timestamp) continue;
    const WindowSpec& windows = graph.stores[place.second].time_windows();
    for (const BytesView key : seen.windows) {
      if (!checkers::window_is_closed(checkers::window_in(key, windows), windows, seen.time))
        continue;
      ++coverage.windows_closed;
      mark(coverage.reached, seen.node);
    }
  }
}

bool is_edge(const NodeSpec& node) {
  return (node.kind == NodeKind::source || node.kind == NodeKind::sink) && !node.repartition;
}

void mark_topics(const topologies::Cluster& cluster, Coverage& coverage) {
  const std::vector<NodeSpec>& nodes = cluster.layout().graph().nodes;
  for (NodeId id = 0; id < nodes.size(); ++id) {
    if (!is_edge(nodes[id])) continue;
    for (const broker::Partition& log :
         cluster.broker().topics.latest(nodes[id].topic)->partitions) {
      if (log.high_watermark() > 0) mark(coverage.reached, id);
    }
  }
}

void add_for_nodes(const Coverage& coverage, const Graph& graph, std::vector<std::string>& gaps) {
  const auto add = [&](std::string gap) {
    if (std::ranges::count(gaps, gap) == 0) gaps.push_back(std::move(gap));
  };
  for (NodeId id = 0; id < std::min(graph.nodes.size(), coverage.reached.size()); ++id) {
    const NodeSpec& node = graph.nodes[id];
    const bool reached = coverage.reached[id];
    if (is_edge(node) && !reached) {
      add(fmt::format(
          fmt::runtime(node.kind == NodeKind::source ? "topic '{}' never had any input"
                                                     : "nothing was ever written to topic '{}'"),
          node.topic));
    }
    if (node.finds_partners && !reached)
      add(fmt::format("no record ever found a partner in join '{}'", node.name));
    if (node.kind != NodeKind::window_aggregate) continue;
    const std::string& store = graph.stores[node.stores.front()].name;
    if (!reached) add(fmt::format("no window of '{}' ever closed", store));
    // No input can make a window's final result late for that same window.
    if (!coverage.had_late_record[id] && !graph.stores[node.stores.front()].regroups_windows)
      add(fmt::format("no record ever came too late for a window of '{}'", store));
  }
}

}  // namespace

Coverage& Coverage::operator+=(const Coverage& other) {
  for (const auto number : {&Coverage::runs, &Coverage::records, &Coverage::virtual_millis,
                            &Coverage::runs_with_warnings, &Coverage::windows_closed,
                            &Coverage::late_drops, &Coverage::joins_matched, &Coverage::restores,
                            &Coverage::restores_interrupted, &Coverage::effect_calls}) {
    this->*number += other.*number;
  }
  for (std::size_t kind = 0; kind < faults.size(); ++kind) faults.at(kind) += other.faults.at(kind);
  reached |= other.reached;
  had_late_record |= other.had_late_record;
  return *this;
}

Coverage coverage_of(const process::TrialRun& trial_run) {
  const topologies::Cluster& cluster = trial_run.cluster();
  const journal::Journal& journal = cluster.journal();
  Coverage coverage{.runs = 1,
                    .records = std::ssize(journal.inputs),
                    .virtual_millis = cluster.now(),
                    .runs_with_warnings = trial_run.run().warnings().empty() ? 0 : 1,
                    .restores = journal.restores,
                    .restores_interrupted = journal.restores_interrupted,
                    .effect_calls = std::ssize(journal.calls)};
  for (std::size_t kind = 0; kind < fault_kind_count; ++kind) {
    const auto fired = journal.faults.find(move_names.at(kind));
    if (fired != journal.faults.end()) coverage.faults.at(kind) = fired->second;
  }
  for (const auto& [node, count] : journal.matches) {
    coverage.joins_matched += count;
    mark(coverage.reached, node);
  }
  count_windows(cluster, coverage);
  mark_topics(cluster, coverage);
  return coverage;
}

std::vector<std::string> never_reached(const Coverage& coverage, const Layout& layout,
                                       Moves without) {
  std::vector<std::string> gaps;
  add_for_nodes(coverage, layout.graph(), gaps);
  if (coverage.restores_interrupted == 0 &&
      std::ranges::count(layout.topics(), TopicRole::changelog, &TopicLayout::role) > 0) {
    gaps.emplace_back(coverage.restores == 0 ? "no store was ever restored"
                                             : "no restore was ever interrupted");
  }
  without |= idle_moves(layout, coverage.effect_calls > 0);
  if (without[index_of(Move::crash)])
    without.set(index_of(Move::lost_disk)).set(index_of(Move::unsynced_lost));
  std::vector<std::string_view> unfired;
  for (std::size_t kind = 0; kind < fault_kind_count; ++kind) {
    if (coverage.faults.at(kind) == 0 && !without[kind]) unfired.push_back(move_names.at(kind));
  }
  if (!unfired.empty())
    gaps.push_back(fmt::format("these faults never struck: {}", fmt::join(unfired, ", ")));
  return gaps;
}

}  // namespace weir::searching
