// Builds a Lineage by going through a run's events in order.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "report/lineage.hpp"

namespace weir::report {

class Tracer {
 public:
  explicit Tracer(const EventLog& event_log);
  Lineage result() && { return std::move(lineage_); }

 private:
  using Event = EventLog::Event;

  // A row that has not left its store since some records changed it.
  struct Pending {
    // Its store; then its window's end and start, or else its last writer's origin and a sequence
    // number; then its key. Rows leave in this order.
    using Turn = std::tuple<StoreId, std::int64_t, std::int64_t, Index, Bytes>;

    // Each is a hop and one of its handlings.
    std::vector<std::pair<Index, std::size_t>> waiters;
    Index row = none;
    Turn turn;
  };

  // A node's stream time follows the largest timestamp, as far as its limit allows.
  struct NodeTime {
    StreamTime now;
    StreamTime largest;
    Timestamp limit = never;
  };

  // What is known of one task. Work that is not committed has one of its own, which goes with it.
  struct TaskTrace {
    std::map<NodeId, NodeTime> clocks;
    // By node: its latest record, and the hop that its children get theirs from.
    std::map<NodeId, Index> arrived;
    std::map<NodeId, Index> sending;
    std::map<std::pair<StoreId, Bytes>, Pending> pending;
    std::set<Pending::Turn> turns;
    // Sessions that were deleted to become part of a longer one.
    std::multimap<std::pair<StoreId, Bytes>, std::pair<Window, Pending>> merging;
    // In a stream-table join's buffer, by due time; and let go, by origin.
    std::map<NodeId, std::multimap<Timestamp, Index>> buffered;
    std::map<std::tuple<NodeId, std::int32_t, Offset>, Index> unbuffered;
    // The node that has just said that a row leaves, and the join that is at work.
    std::optional<NodeId> leaving;
    NodeId joining = 0;
    // A join with a buffer has found a row, and the record that leaves next is the one it is for.
    bool found_row = false;
  };

  // From node to node: lineage.cpp.
  void take(const Event& event);
  void happened(const journal::TaskEvent& what);
  void visited();
  Index parent_of(NodeId node);
  void send_from(NodeId node);
  void note_global_lookup(Index page);
  void note_drop(const journal::TaskEvent& what);
  void written();

  // Stream time, and the join buffers that go by it: lineage_time.cpp.
  void reached(NodeId node);
  void unbuffer_before_update(NodeId table, Timestamp timestamp);
  void note_timestamp(NodeId node, StreamTime record);
  void raise_limit(NodeId node, Timestamp limit);
  void follow_largest(NodeId node);
  void move_time(NodeId node, StreamTime to);
  void unbuffer_first(NodeId node);

  // Into and out of stores: lineage_rows.cpp.
  void note_row(StoreId id, Index row);
  void set_aside(StoreId id, const Bytes& key);
  void take_over(StoreId id, const Bytes& key, const Handling& handling, Pending& pending);
  void note_unmatched(StoreId id, Index row);
  void note_release(StoreId id, Index row);
  Index depart(NodeId node, StoreId id, const Bytes& key);

  static Index find_or_none(const std::map<NodeId, Index>& hops, NodeId node) {
    const auto found = hops.find(node);
    return found == hops.end() ? none : found->second;
  }
  const StreamTime& time_of(NodeId node) { return current_->clocks[clock_of(graph_, node)].now; }
  bool has_join_buffer(NodeId node) const {
    const StoreSpec* store = store_of(graph_, node);
    return store != nullptr && store->kind == StoreKind::join_buffer;
  }
  bool aggregates(NodeId node) const {
    const NodeKind kind = graph_.nodes[node].kind;
    return kind == NodeKind::aggregate || kind == NodeKind::window_aggregate;
  }
  bool is_table(NodeId node) const {
    return aggregates(node) || graph_.nodes[node].kind == NodeKind::table;
  }
  bool waits_for_close(NodeId node) const {
    return graph_.nodes[node].kind == NodeKind::window_aggregate &&
           store_of(graph_, node)->time_windows().emit() == EmitStrategy::on_close;
  }
  std::optional<NodeId> writer_of(StoreId id) const {
    for (NodeId node = 0; node < graph_.nodes.size(); ++node) {
      if (store_of(graph_, node) == &graph_.stores[id]) return node;
    }
    return std::nullopt;
  }
  const broker::Partition* partition(NodeId node, std::int32_t number) const {
    return &application_.brokers().topics.at({application_.layout().topic_name_of(node), number});
  }

  Hop& hop(Index index) { return lineage_.hops[static_cast<std::size_t>(index)]; }
  Handling& handling_of(std::pair<Index, std::size_t> waiter) {
    return hop(waiter.first).handlings[waiter.second];
  }
  Index add(Hop added) {
    added.event = event_;
    added.index = std::ssize(lineage_.hops);
    added.updates_before = rows_;
    lineage_.hops.push_back(std::move(added));
    return std::ssize(lineage_.hops) - 1;
  }
  void adopt(Index parent, Index child) {
    const Index last = std::exchange(hop(parent).last_child, child);
    (last == none ? hop(parent).first_child : hop(last).next_sibling) = child;
  }
  void note(NodeId node, const Handling& handling) {
    const Index index = find_or_none(current_->arrived, node);
    if (index != none) hop(index).handlings.push_back(handling);
  }

  const topologies::Application& application_;
  const journal::Journal& journal_;
  const Graph& graph_;
  Lineage lineage_;
  // The input record that each record of the log stems from.
  std::map<Lineage::Place, Index> roots_;
  std::map<const broker::Partition*,
           std::multimap<std::pair<broker::WriteTag, std::int64_t>, Offset>>
      landed_;
  // The tag is 0 for committed work.
  std::map<std::pair<broker::WriteTag, TaskId>, TaskTrace> task_traces_;
  TaskTrace* current_ = nullptr;
  TaskTrace* committed_ = nullptr;
  Index rows_ = 0;
  const Event* event_ = nullptr;
  const Event* previous_ = nullptr;
};

}  // namespace weir::report
