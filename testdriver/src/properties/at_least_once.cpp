#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "properties/checkers.hpp"
#include "properties/consumption.hpp"

namespace weir {
namespace {

void check_order_of_writes(const sim::Attempt& attempt, Findings& findings) {
  const auto fail = [&](std::string_view ahead, const sim::Attempt::Writes& lost,
                        std::string_view what) {
    findings.fail(
        {Property::at_least_once, "order",
         fmt::format("instance {} got {} into the log, but only {} of the {} {} behind them",
                     attempt.instance, ahead, lost.landed, lost.sent, what)});
  };
  if (attempt.committed() && !attempt.outputs.all_landed()) {
    fail("offsets", attempt.outputs, "outputs");
  } else if (attempt.committed() && !attempt.changelogs.all_landed()) {
    fail("offsets", attempt.changelogs, "changelog records");
  } else if (attempt.changelogs.landed > 0 && !attempt.outputs.all_landed()) {
    fail("changelog records", attempt.outputs, "outputs");
  }
}

// Stores that several nodes write have no one place in the order.
std::optional<NodeId> only_writer(const Graph& graph, StoreId store) {
  std::vector<NodeId> writers;
  for (NodeId node = 0; node < graph.nodes.size(); ++node) {
    if (graph.writes(node, store)) writers.push_back(node);
  }
  return writers.size() == 1 ? std::optional(writers.front()) : std::nullopt;
}

bool is_fed_from(const Graph& graph, NodeId node, StoreId store) {
  std::set<NodeId> upstream(graph.nodes[node].parents.begin(), graph.nodes[node].parents.end());
  while (!upstream.empty()) {
    const NodeId next = upstream.extract(std::prev(upstream.end())).value();
    if (graph.writes(next, store)) return true;
    upstream.insert(graph.nodes[next].parents.begin(), graph.nodes[next].parents.end());
  }
  return false;
}

void check_order_of_stores(const Graph& graph, const sim::Attempt& attempt, Findings& findings) {
  for (const auto& [behind, lost] : attempt.changelog_of) {
    const std::optional<NodeId> writer =
        lost.all_landed() ? std::nullopt : only_writer(graph, behind);
    for (const auto& [ahead, writes] : attempt.changelog_of) {
      if (!writer || writes.landed == 0 || !is_fed_from(graph, *writer, ahead)) continue;
      findings.fail(
          {Property::at_least_once, "order of stores",
           fmt::format("instance {} got changelog records of store '{}' into the log, but "
                       "only {} of the {} of store '{}', which that feeds",
                       attempt.instance, graph.stores[ahead].name, lost.landed, lost.sent,
                       graph.stores[behind].name)});
    }
  }
}

void check_none_skipped(Consumption input, Findings& findings) {
  std::ranges::sort(input.consumed);
  for (const Offset offset : input.offered) {
    if (offset >= input.committed.value_or(0)) return;
    if (std::ranges::binary_search(input.consumed, offset)) continue;
    findings.fail(
        {Property::at_least_once, "input",
         fmt::format("the record at offset {} of {}, was never consumed, though the committed "
                     "offset is past it",
                     offset, to_string(input.partition))});
    return;
  }
}

}  // namespace

void check_at_least_once(const Evidence& evidence, Findings& findings) {
  for (const sim::Attempt& attempt : evidence.journal.attempts) {
    check_order_of_writes(attempt, findings);
    check_order_of_stores(evidence.layout.graph(), attempt, findings);
  }
  for (Consumption& input : consumption_of(evidence))
    check_none_skipped(std::move(input), findings);
  if (findings.violation()) return;
  // With no half-done work in the log, there is no excuse for any difference.
  replay_committed_work(
      evidence,
      evidence.journal.may_repeat() ? std::nullopt : std::optional(Property::at_least_once),
      findings);
}

}  // namespace weir
