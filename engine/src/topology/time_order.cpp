#include "topology/time_order.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace weir::inline topology {
namespace {

bool has(const std::vector<NodeId>& nodes, NodeId node) {
  return std::ranges::count(nodes, node) > 0;
}

void add_all(std::vector<NodeId>& to, const std::vector<NodeId>& more) {
  for (const NodeId node : more) {
    if (!has(to, node)) to.push_back(node);
  }
}

bool has_store(const Graph& graph, NodeId node, StoreKind kind) {
  return std::ranges::any_of(graph.nodes[node].stores,
                             [&](StoreId store) { return graph.stores[store].kind == kind; });
}

bool is_stream_join_side(const Graph& graph, NodeId node) {
  const std::vector<NodeId>& others = graph.nodes[node].looks_up;
  return !others.empty() && graph.nodes[others.front()].kind == NodeKind::join &&
         has_store(graph, others.front(), StoreKind::window) &&
         graph.stores[graph.nodes[others.front()].stores.front()].time_windows().kind() ==
             detail::WindowKind::join;
}

bool has_stream_time(const Graph& graph, NodeId node) {
  const NodeSpec& spec = graph.nodes[node];
  return spec.kind == NodeKind::window_aggregate || spec.kind == NodeKind::suppress ||
         spec.kind == NodeKind::processor || has_store(graph, node, StoreKind::join_buffer) ||
         is_stream_join_side(graph, node) ||
         // The node that merges a join's results shares the time of its sides.
         (spec.parents.size() == 2 && is_stream_join_side(graph, spec.parents.front()));
}

// Which sources cannot go on before which others have. No source may come to wait for what it has
// yet to send through a repartition: each of its records would take a round trip, or wait for ever.
class WaitGraph {
 public:
  explicit WaitGraph(const Graph& graph) {
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
      if (graph.nodes[id].kind != NodeKind::source) continue;
      awaited_[id] = {id};
      for (const NodeId upstream : sources_upstream(graph, id)) {
        through_topics_.emplace_back(id, upstream);
        add(id, upstream);
      }
    }
  }

  bool try_add(NodeId source, NodeId other) {
    const bool closes_cycle = std::ranges::any_of(through_topics_, [&](const auto& edge) {
      return awaited_[other].contains(edge.first) && awaited_[edge.second].contains(source);
    });
    if (!closes_cycle) add(source, other);
    return !closes_cycle;
  }

 private:
  void add(NodeId source, NodeId other) {
    if (awaited_[source].contains(other)) return;
    const std::set<NodeId> further = awaited_[other];
    for (auto& [each, awaited] : awaited_) {
      if (awaited.contains(source)) awaited.insert(further.begin(), further.end());
    }
  }

  // By source: all sources that it waits for, directly or not.
  std::map<NodeId, std::set<NodeId>> awaited_;
  std::vector<std::pair<NodeId, NodeId>> through_topics_;
};

}  // namespace

bool holds_results(const Graph& graph, NodeId node) {
  const NodeSpec& spec = graph.nodes[node];
  if (spec.kind == NodeKind::window_aggregate)
    return graph.stores[spec.stores.front()].time_windows().emit() == EmitStrategy::on_close;
  return spec.kind == NodeKind::suppress || has_store(graph, node, StoreKind::unmatched) ||
         has_store(graph, node, StoreKind::join_buffer) ||
         has_store(graph, node, StoreKind::timers);
}

bool is_stream_table_join(const Graph& graph, NodeId node) {
  const NodeSpec& join = graph.nodes[node];
  if (join.looks_up.empty() || join.carries_changes || graph.nodes[join.looks_up.front()].global)
    return false;
  // In a join of two streams or two tables, the other side looks this one up.
  return std::ranges::none_of(graph.nodes, [&](const NodeSpec& other) {
    return !other.looks_up.empty() && other.looks_up.front() == join.parents.front();
  });
}

std::vector<StoreId> stores_that_cannot_cache(const Graph& graph) {
  // By NodeId: its records reach an operator at which they can be late, or meet a table's row.
  std::vector<bool> goes_by_time(graph.nodes.size());
  // By NodeId: its updates must be forwarded at once, to keep their order among those on another
  // path in the task.
  std::vector<bool> keeps_place(graph.nodes.size());
  // By NodeId: its updates must be forwarded at once, to a table that a stream looks up.
  std::vector<bool> feeds_lookup(graph.nodes.size());
  std::vector<StoreId> stores;
  for (NodeId id = graph.nodes.size(); id-- > 0;) {
    const NodeSpec& spec = graph.nodes[id];
    // These two delay results on purpose, whatever a cache does before them.
    if (spec.kind == NodeKind::suppress) continue;
    if (spec.kind == NodeKind::window_aggregate && holds_results(graph, id))
      keeps_place[id] = feeds_lookup[id] = false;
    if (keeps_place[id] || feeds_lookup[id]) add_all(stores, spec.stores);
    const bool looks_up = is_stream_table_join(graph, id);
    // The join reads through the caches of these tables themselves.
    for (const NodeId table :
         looks_up ? graph.tables_behind(spec.looks_up.front()) : std::vector<NodeId>()) {
      if (graph.nodes[table].kind == NodeKind::suppress) continue;
      for (const NodeId parent : graph.nodes[table].parents) feeds_lookup[parent] = true;
    }
    goes_by_time[id] = goes_by_time[id] || looks_up || has_store(graph, id, StoreKind::versioned) ||
                       has_stream_time(graph, id);
    for (const NodeId parent : spec.parents) {
      goes_by_time[parent] = goes_by_time[parent] || goes_by_time[id];
      feeds_lookup[parent] = feeds_lookup[parent] || feeds_lookup[id];
      keeps_place[parent] = keeps_place[parent] || keeps_place[id] || looks_up ||
                            (goes_by_time[id] && spec.parents.size() > 1);
    }
    if (spec.kind == NodeKind::source && spec.repartition) {
      goes_by_time[id - 1] = goes_by_time[id];
      feeds_lookup[id - 1] = feeds_lookup[id];
    }
  }
  return stores;
}

class TimeOrder::Analysis {
 public:
  Analysis(TimeOrder& order, const Graph& graph) : order_(order), graph_(graph) {
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
      const NodeSpec& spec = graph.nodes[id];
      std::vector<NodeId> feeds;
      if (spec.kind == NodeKind::source) feeds = {id};
      for (const NodeId parent : spec.parents) add_all(feeds, feeds_[parent]);
      if (has_stream_time(graph, id)) {
        for (const NodeId other : spec.looks_up) add_all(feeds, feeds_[other]);
      }
      feeds_.push_back(std::move(feeds));
    }
    for (const Subtopology& part : graph.subtopologies) {
      for (const NodeId id : part.nodes) part_of_[id] = &part;
    }
  }

  // With one partition all the way, nothing is merged, so that the same records are late as in
  // Kafka Streams.
  void choose_merged(const std::vector<bool>& is_shared) {
    std::vector<bool> parallel(graph_.nodes.size());
    std::vector<bool> behind_holder(graph_.nodes.size());
    std::vector<bool> mixed(graph_.nodes.size());
    for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
      const bool reads_repartition = is_repartition_source(id);
      parallel[id] = is_shared[id] || (reads_repartition && regroups_windows(id));
      behind_holder[id] = holds_results(graph_, id);
      mixed[id] = reads_repartition && !wait_for_each_other(graph_.sources_of(id - 1));
      for (const NodeId from : reads_repartition ? std::vector{id - 1} : graph_.nodes[id].parents) {
        parallel[id] = parallel[id] || parallel[from];
        behind_holder[id] = behind_holder[id] || behind_holder[from];
        mixed[id] = mixed[id] || mixed[from];
      }
    }
    std::vector<bool> needs_order(graph_.nodes.size());
    for (NodeId id = graph_.nodes.size(); id-- > 0;) {
      const NodeSpec& spec = graph_.nodes[id];
      needs_order[id] = needs_order[id] || has_stream_time(graph_, id) || !spec.looks_up.empty() ||
                        has_store(graph_, id, StoreKind::versioned);
      if (is_repartition_source(id)) {
        const bool has_others = part_of_.at(id)->sources.size() > 1;
        Node& node = order_.nodes_[id];
        node.merged = has_others || (needs_order[id] && (parallel[id] || mixed[id]));
        node.mixed = node.merged && mixed[id];
        node.parallel = parallel[id];
        node.behind_holder = behind_holder[id];
        node.holds = node.merged && parallel[id] && behind_holder[id];
        needs_order[id - 1] = needs_order[id] || has_others;
        if (node.merged) verify(part_of_.at(id)->sources);
        if (needs_order[id - 1]) verify(graph_.sources_of(id - 1));
      }
      for (const NodeId parent : spec.parents)
        needs_order[parent] = needs_order[parent] || needs_order[id];
    }
  }

  // Where a cycle rules some waits out, those that decide results are kept, and first of all a
  // stream's wait for its table.
  void choose_waits() {
    std::set<std::pair<NodeId, NodeId>> looking_up;
    std::set<std::pair<NodeId, NodeId>> meeting;
    for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
      const std::vector<NodeId> sources = sources_that_meet_at(id);
      for (const NodeId source : sources) {
        for (const NodeId other : sources) meeting.emplace(source, other);
      }
      if (!is_stream_table_join(graph_, id)) continue;
      for (const NodeId stream : graph_.sources_of(id)) {
        for (const NodeId table : graph_.sources_of(graph_.nodes[id].looks_up.front()))
          looking_up.emplace(stream, table);
      }
    }
    std::set<std::tuple<bool, bool, bool, NodeId, NodeId>> candidates;
    for (const Subtopology& part : graph_.subtopologies) {
      for (const NodeId source : part.sources) {
        for (const NodeId other : part.sources) {
          candidates.emplace(!looking_up.contains({source, other}),
                             !meeting.contains({source, other}), graph_.nodes[other].repartition,
                             source, other);
        }
      }
    }
    WaitGraph waits(graph_);
    for (const auto& [no_lookup, apart, for_repartition, source, other] : candidates) {
      if (!waits.try_add(source, other)) order_.no_wait_.emplace(source, other);
    }
  }

  void choose_limits() {
    for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
      const NodeSpec& spec = graph_.nodes[id];
      if (spec.kind == NodeKind::sink && spec.repartition && !order_.is_in_order(id + 1)) {
        for (const NodeId source : graph_.sources_of(id)) {
          if (!order_.is_in_order(source)) add_limit({source, false, {source}});
        }
      }
      if (is_stream_table_join(graph_, id)) {
        limit_history(id);
        limit_undo_logs(id);
      }
      if (!has_stream_time(graph_, id) || spec.global) continue;
      const std::vector<LimitId>& limits = order_.nodes_[id].limits =
          limits_among(feeds_[id], sources_that_meet_at(id), false);
      for (const StoreId store : spec.stores) {
        if (graph_.stores[store].kind != StoreKind::key_value)
          add_all(order_.stores_[store], limits);
      }
      if (is_stream_join_side(graph_, id))
        add_all(order_.stores_[graph_.nodes[spec.looks_up.front()].stores.front()], limits);
    }
  }

 private:
  bool is_repartition_source(NodeId id) const {
    return graph_.nodes[id].kind == NodeKind::source && graph_.nodes[id].repartition;
  }

  LimitId add_limit(const Limit& wanted) {
    std::vector<Limit>& limits = order_.limits_;
    const auto is_same = [&](const Limit& limit) {
      return limit.source == wanted.source && limit.for_lookups == wanted.for_lookups;
    };
    const auto id = static_cast<LimitId>(std::ranges::find_if(limits, is_same) - limits.begin());
    if (id == limits.size()) limits.push_back(wanted);
    add_all(limits[id].movers, wanted.movers);
    return id;
  }

  // The limits for those `sources` whose records can arrive after later records of the `movers`.
  std::vector<LimitId> limits_among(const std::vector<NodeId>& sources,
                                    const std::vector<NodeId>& movers, bool for_lookups) {
    std::vector<LimitId> limits;
    for (const NodeId source : sources) {
      const auto runs_ahead = [&](NodeId mover) { return !order_.waits_for(mover, source); };
      if (order_.is_in_order(source) && std::ranges::none_of(movers, runs_ahead)) continue;
      limits.push_back(add_limit({source, for_lookups, movers}));
      // As in Kafka Streams, time then moves as a record sets out, not when its results are back.
      if (order_.is_mixed(source) && !order_.nodes_[source].parallel)
        add_limit({source, for_lookups, upstream_in_task(source)});
    }
    return limits;
  }

  std::vector<NodeId> upstream_in_task(NodeId source) const {
    std::vector<NodeId> found{source};
    for (std::size_t next = 0; next < found.size(); ++next)
      add_all(found, sources_upstream(graph_, found[next]));
    std::erase_if(found, [&](NodeId each) { return part_of_.at(each) != part_of_.at(source); });
    return found;
  }

  void limit_history(NodeId join) {
    for (const StoreId store : graph_.stores_behind(graph_.nodes[join].looks_up.front())) {
      if (graph_.stores[store].kind != StoreKind::versioned) continue;
      add_all(order_.stores_[store],
              limits_among(graph_.sources_of(join), sources_that_meet_at(join), true));
    }
  }

  // See RewindableStore. A result that was held back meets the table as it is on release, so
  // no undo log is kept for those.
  void limit_undo_logs(NodeId join) {
    const std::vector<NodeId> tables = graph_.tables_behind(graph_.nodes[join].looks_up.front());
    const auto holds = [&](NodeId table) { return graph_.nodes[table].kind == NodeKind::suppress; };
    if (std::ranges::any_of(tables, holds)) return;
    std::vector<NodeId> streams = graph_.sources_of(join);
    std::erase_if(streams, [&](NodeId stream) { return order_.is_behind_holder(stream); });
    for (const NodeId table : tables) {
      const StoreId store = graph_.nodes[table].stores.front();
      const std::vector<NodeId> writers = graph_.sources_of(table);
      if (graph_.stores[store].kind != StoreKind::key_value ||
          graph_.stores[store].written_by_processors || !wait_for_each_other(writers))
        continue;
      add_all(order_.stores_[store], limits_among(streams, writers, true));
    }
  }

  // Kafka Streams has no such operator to agree with.
  bool regroups_windows(NodeId source) const {
    return std::ranges::any_of(graph_.nodes[source].children, [&](NodeId child) {
      const std::vector<StoreId>& stores = graph_.nodes[child].stores;
      return !stores.empty() && graph_.stores[stores.front()].regroups_windows;
    });
  }

  bool wait_for_each_other(const std::vector<NodeId>& sources) const {
    return std::ranges::none_of(order_.no_wait_, [&](const auto& pair) {
      return has(sources, pair.first) && has(sources, pair.second);
    });
  }

  void verify(const std::vector<NodeId>& sources) {
    for (const NodeId source : sources)
      order_.nodes_[source].verified = order_.nodes_[source].verified || sources.size() > 1;
  }

  // The sources whose order among each other the node's results depend on.
  std::vector<NodeId> sources_that_meet_at(NodeId id) const {
    const NodeSpec& spec = graph_.nodes[id];
    // A processor's stream time is that of its whole task.
    if (spec.kind == NodeKind::processor) return part_of_.at(id)->sources;
    if (!has_stream_time(graph_, id) && spec.looks_up.empty()) return {};
    std::vector<NodeId> sources = feeds_[id];
    for (const NodeId table : spec.looks_up) add_all(sources, feeds_[table]);
    return sources;
  }

  TimeOrder& order_;
  const Graph& graph_;
  // By NodeId: the sources whose records reach it, or a join with stream time before it.
  std::vector<std::vector<NodeId>> feeds_;
  std::map<NodeId, const Subtopology*> part_of_;
};

TimeOrder::TimeOrder(const Graph& graph, const std::vector<bool>& is_shared)
    : nodes_(graph.nodes.size()), stores_(graph.stores.size()) {
  if (std::ranges::none_of(graph.nodes, &NodeSpec::repartition)) return;
  Analysis analysis(*this, graph);
  analysis.choose_waits();
  analysis.choose_merged(is_shared);
  analysis.choose_limits();
}

bool TimeOrder::keeps_past_for(StoreId store, NodeId source) const {
  return std::ranges::any_of(stores_[store], [&](LimitId id) {
    return limits_[id].for_lookups && limits_[id].source == source;
  });
}

}  // namespace weir::inline topology
