#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "topology/graph.hpp"

namespace weir::detail {

// Collects nodes and stores, and hands out Kafka Streams' generated names. The order in which names
// are taken decides the names of internal topics, so it must stay as it is there.
class GraphBuilder {
 public:
  // "<prefix>-<next index>", or `given`. The index is used up either way.
  std::string name(std::string_view prefix, const std::string& given = {});
  // `given`, or else "<prefix>-STATE-STORE-<next index>".
  std::string store_name(std::string_view prefix, const std::string& given);

  NodeId add_node(NodeSpec node);
  StoreId add_store(StoreSpec store);
  std::optional<NodeId> source_of(const std::string& topic, bool repartition) const;
  const NodeSpec& node(NodeId id) const { return graph_.nodes.at(id); }

  // Makes `table`, and the tables that it is derived from, pass on previous values.
  void require_old_values(NodeId table);

  Graph build() const;

 private:
  Graph graph_;
  int next_index_ = 0;
};

}  // namespace weir::detail
