#pragma once

#include <set>
#include <utility>
#include <vector>

#include "topology/graph.hpp"

namespace weir::inline topology {

// Where a topology needs its records in order of time behind a repartition, and what can wait for
// what. It follows from the graph and the numbers of partitions, so all instances agree on it.
class TimeOrder {
 public:
  // A time below which a source will bring no more records. It is moved by the records of the
  // `movers`. Lookups have limits of their own, since a table's records must not release a window's
  // stream time.
  struct Limit {
    NodeId source = 0;
    bool for_lookups = false;
    std::vector<NodeId> movers;
  };

  TimeOrder() = default;
  // `is_shared` is by NodeId: for a repartition's source, whether several tasks write or read it.
  TimeOrder(const Graph& graph, const std::vector<bool>& is_shared);

  // Whether the source's task merges the records of the topic's writers by timestamp. The writers
  // then send watermarks.
  bool is_merged(NodeId source) const { return nodes_[source].merged; }
  // Whether operators upstream of the source hold results back.
  bool is_behind_holder(NodeId source) const { return nodes_[source].behind_holder; }
  // Whether the source's watermarks also say from what time results are held back.
  bool carries_holds(NodeId source) const { return nodes_[source].holds; }
  // Whether a task upstream mixes inputs that do not wait for each other.
  bool is_mixed(NodeId source) const { return nodes_[source].mixed; }
  // Whether each writer sends its records in the order of their input.
  bool is_in_order(NodeId source) const { return !carries_holds(source) && !is_mixed(source); }
  // Whether the source's task asks the brokers before it takes this input to be caught up.
  bool is_verified(NodeId source) const { return nodes_[source].verified; }
  // Whether a record of one input waits for older ones of another input of its task. It does not
  // where those may depend on it, as in a foreign-key join.
  bool waits_for(NodeId source, NodeId other) const { return !no_wait_.contains({source, other}); }

  const std::vector<Limit>& limits() const { return limits_; }
  // The limits of the inputs that can still bring records older than the node has seen. The node's
  // stream time, or the store's retention or undo log, stays within them.
  const std::vector<LimitId>& node_limits(NodeId node) const { return nodes_[node].limits; }
  const std::vector<LimitId>& store_limits(StoreId store) const { return stores_[store]; }
  bool keeps_past_for(StoreId store, NodeId source) const;

 private:
  struct Node {
    bool merged = false;
    bool parallel = false;
    bool behind_holder = false;
    bool holds = false;
    bool mixed = false;
    bool verified = false;
    std::vector<LimitId> limits;
  };
  class Analysis;

  std::vector<Node> nodes_;
  std::vector<Limit> limits_;
  std::vector<std::vector<LimitId>> stores_;
  std::set<std::pair<NodeId, NodeId>> no_wait_;
};

// The sources that feed a repartition's source, one step upstream.
inline std::vector<NodeId> sources_upstream(const Graph& graph, NodeId source) {
  // A repartition's sink stands just before its source.
  return graph.nodes[source].repartition ? graph.sources_of(source - 1) : std::vector<NodeId>();
}

// Whether the node joins a stream's records with the rows that a task's table has at the time.
bool is_stream_table_join(const Graph& graph, NodeId node);

// A cache delays updates until the commit, and folds them. These stores get none, as a result would
// then depend on how much input came between two commits.
std::vector<StoreId> stores_that_cannot_cache(const Graph& graph);

// Whether the node can send a result long after the records that caused it.
bool holds_results(const Graph& graph, NodeId node);

}  // namespace weir::inline topology
