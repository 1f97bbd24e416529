#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "topology/graph.hpp"

namespace weir::detail {

// Collects nodes and stores, and hands out Kafka Streams' generated names. The order in which names
// are taken decides the names of internal topics, so it must stay as it is there.
class GraphBuilder {
 public:
  // "<prefix>-<next index>", or `given` with `suffix`, which tells the nodes of one operation
  // apart. The index is used up either way.
  std::string name(std::string_view prefix, const std::string& given = {},
                   const std::string& suffix = {});
  // `given`, or else "<prefix>-STATE-STORE-<next index>".
  std::string store_name(std::string_view prefix, const std::string& given);

  NodeId add_node(NodeSpec node);
  StoreId add_store(StoreSpec store);
  std::optional<NodeId> source_of(const std::string& topic, bool repartition) const;
  const Graph& graph() const { return graph_; }
  NodeSpec& node(NodeId id) { return graph_.nodes.at(id); }
  StoreSpec& store(StoreId id) { return graph_.stores.at(id); }

  // Gives `table` this store once anything needs its rows.
  void offer_store(NodeId table, StoreSpec store) {
    offered_stores_.emplace(table, std::move(store));
  }
  // Whether the table's rows are stored already, by itself or by the tables that it is derived
  // from.
  bool has_rows(NodeId table) const;
  // Makes sure that rows can be looked up in `table`.
  void require_rows(NodeId table) { materialize(table, true); }
  // Makes `table`, and the tables that it is derived from, pass on previous values.
  void require_old_values(NodeId table);
  // Makes the records that reach the two nodes meet by key; on a tie, those of a table come before
  // a stream's.
  void require_copartitioning(const std::string& join, NodeId left, NodeId right,
                              bool stream_and_table);

  Graph build() const;

 private:
  // Returns the nodes from `table` back to those whose stores have its rows.
  std::vector<NodeId> materialize(NodeId table, bool through_suppress);

  Graph graph_;
  std::map<NodeId, StoreSpec> offered_stores_;
  int next_index_ = 0;
  std::vector<std::string> generated_names_;
};

}  // namespace weir::detail
