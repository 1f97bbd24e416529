// Behind a repartition, only input that really came late may be late. What stream time a record can
// meet is worked out from the input alone: that of its own partition, and of all that was in the
// log before it.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "checkers/checkers.hpp"
#include "checkers/evidence/event_times.hpp"
#include "checkers/evidence/node_clock.hpp"

namespace weir::checkers {
namespace {

using Kind = journal::TaskEvent::Kind;

// The most stream time that a record may meet. Operators give a result the timestamp of the record
// that causes it, or a later one, so the answer covers all input up to that timestamp.
class Allowance {
 public:
  explicit Allowance(const Evidence& evidence) {
    const std::vector<Timestamp> times = event_times(evidence.layout.graph(), evidence.journal);
    std::map<TopicPartition, Timestamp> of_partition;
    Timestamp latest = no_timestamp;
    Timestamp of_earlier_input = no_timestamp;
    for (std::size_t i = 0; i < times.size(); ++i) {
      const journal::Journal::Input& input = evidence.journal.inputs[i];
      if (i > 0 && input.turn != evidence.journal.inputs[i - 1].turn) of_earlier_input = latest;
      latest = std::max(latest, times[i]);
      Timestamp& own = of_partition[input.log->name()];
      own = std::max(own, times[i]);
      most_[times[i]] = std::max({most_[times[i]], own, of_earlier_input});
    }
    Timestamp most = 0;
    for (auto& [timestamp, time] : most_) time = most = std::max(most, time);
  }

  Timestamp most_stream_time_for(Timestamp timestamp) const {
    const auto later = most_.upper_bound(timestamp);
    return later == most_.begin() ? never : std::max(timestamp, std::prev(later)->second);
  }

 private:
  std::map<Timestamp, Timestamp> most_;
};

const StoreSpec* windows_of(const Graph& graph, NodeId node) {
  const StoreSpec* store = store_of(graph, node);
  return store != nullptr && store->kind == StoreKind::window ? store : nullptr;
}

// By NodeId: whether the node's results have such timestamps, and so must arrive on time.
std::vector<bool> keeps_time(const Layout& layout) {
  const Graph& graph = layout.graph();
  std::vector<bool> keeps(graph.nodes.size());
  // It may send results long after their time, and no repartition has made up for that.
  std::vector<bool> delays(graph.nodes.size());
  std::vector<bool> parallel(graph.nodes.size());
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const NodeSpec& spec = graph.nodes[id];
    const StoreSpec* store = windows_of(graph, id);
    const bool is_source = spec.kind == NodeKind::source;
    // A session's delete has its old timestamp, and so can a foreign-key join's second request.
    const bool deletes_sessions = store != nullptr &&
                                  store->time_windows().kind() == detail::WindowKind::session &&
                                  store->time_windows().emit() == EmitStrategy::on_update;
    const bool joins_by_foreign_key = spec.kind == NodeKind::join && spec.carries_changes;
    const bool reads_own_output =
        is_source && !spec.repartition && layout.topic(layout.topic_of(id)).written;
    keeps[id] = spec.kind != NodeKind::processor && !spec.takes_late && !deletes_sessions &&
                !joins_by_foreign_key && !reads_own_output;
    delays[id] = holds_results(graph, id);
    for (const NodeId from : is_source&& spec.repartition ? std::vector{id - 1} : spec.parents) {
      keeps[id] = keeps[id] && keeps[from];
      delays[id] = delays[id] || delays[from];
      parallel[id] = parallel[id] || parallel[from];
    }
    if (!is_source || !spec.repartition) continue;
    const TopicLayout& topic = layout.topic(layout.topic_of(id));
    parallel[id] = parallel[id] || topic.writers > 1 || topic.partitions > 1;
    if (delays[id] && !parallel[id]) keeps[id] = false;
    delays[id] = false;
  }
  for (NodeId id = 0; id < graph.nodes.size(); ++id) keeps[id] = keeps[id] && !delays[id];
  return keeps;
}

// The nodes with windows behind a repartition, each with the one whose clock it shares.
std::map<NodeId, NodeId> nodes_to_watch(const Layout& layout) {
  const Graph& graph = layout.graph();
  const std::vector<bool> keeps = keeps_time(layout);
  std::map<NodeId, NodeId> watched;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    if (windows_of(graph, id) == nullptr) continue;
    std::vector<NodeId> sides{id};
    if (graph.nodes[id].kind == NodeKind::join) {
      // A limit is told to the node that looks for partners, and not to this one.
      const NodeId finder = graph.nodes[id].children.front();
      if (!layout.order().node_limits(finder).empty()) continue;
      sides.push_back(graph.nodes[finder].looks_up.front());
    }
    bool owed = true;
    bool behind_repartition = false;
    for (const NodeId side : sides) {
      for (const NodeId parent : graph.nodes[side].parents) owed = owed && keeps[parent];
      for (const NodeId source : graph.sources_of(side))
        behind_repartition = behind_repartition || graph.nodes[source].repartition;
    }
    if (owed && behind_repartition) watched[id] = std::ranges::min(sides);
  }
  return watched;
}

}  // namespace

void check_backlog_on_time(const Evidence& evidence, Findings& findings) {
  const journal::Journal& journal = evidence.journal;
  // Input that is read a second time is late then.
  if (evidence.settings.max_task_idle.count() < 0 || evidence.upgraded || journal.topics_changed ||
      !journal.rewinds.empty() || (!evidence.settings.exactly_once && journal.may_repeat()))
    return;
  const std::map<NodeId, NodeId> watched = nodes_to_watch(evidence.layout);
  const Graph& graph = evidence.layout.graph();
  // Such a record's time is not in the log.
  const auto may_stamp_with_clock = [&](const journal::SystemUse& use) {
    const auto node = std::ranges::find(graph.nodes, use.node, &NodeSpec::name);
    return node != graph.nodes.end() && node->extractor;
  };
  if (watched.empty() || std::ranges::any_of(journal.system_uses, may_stamp_with_clock)) return;
  const Allowance allowance(evidence);

  struct Watch {
    NodeClock clock;
    Timestamp record = no_timestamp;
  };
  std::map<std::pair<TaskId, NodeId>, Watch> watches;
  for_each_committed(journal, [&](const journal::Attempt&, const journal::TaskEvent& event) {
    const bool is_drop =
        event.kind == Kind::dropped &&
        (event.reason == DropReason::window_closed || event.reason == DropReason::diverted_as_late);
    const bool is_record = event.kind == Kind::record_reached;
    const auto node = watched.find(event.subject);
    if (node == watched.end() || (!is_drop && !is_record && event.kind != Kind::limit_reached))
      return;
    Watch& watch = watches[{event.task, node->second}];
    // Advances are left out: they make records late on request.
    watch.clock.see(event);
    if (is_record) watch.clock.see_record(watch.record = event.number);

    const StoreSpec& store = *windows_of(graph, node->first);
    const Timestamp now = watch.clock.now();
    // A join counts few of its late records as dropped.
    const bool is_late = now - watch.record > store.time_windows().grace().count() &&
                         (graph.nodes[node->first].kind == NodeKind::join ? is_record : is_drop);
    if (!is_late || now <= allowance.most_stream_time_for(watch.record)) return;
    findings.fail(
        Property::grace, "overtaken",
        fmt::format("in store '{}', a record with timestamp {} was late, as stream time "
                    "was {}. Its own partition and earlier input account only for {}: "
                    "another partition has overtaken it on the way",
                    store.name, watch.record, now, allowance.most_stream_time_for(watch.record)));
  });
}

}  // namespace weir::checkers
