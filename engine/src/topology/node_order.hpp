#pragma once

#include <cstddef>
#include <vector>

#include "topology/graph.hpp"

namespace weir::inline topology {

// The order in which Kafka Streams' describe() lists nodes: one with more behind it first, and
// equals by name. It sorts a node's neighbours while it is still adding up those sizes, so the same
// is done here. Hidden nodes are left out.
class NodeOrder {
 public:
  explicit NodeOrder(const Graph& graph);

  std::vector<NodeId> sorted(std::vector<NodeId> ids) const;
  const std::vector<NodeId>& children(NodeId node) const { return children_[node]; }
  const std::vector<NodeId>& parents(NodeId node) const { return parents_[node]; }

 private:
  std::vector<NodeId> shown(std::vector<NodeId> ids) const;
  void link(std::vector<NodeId> subtopology);
  void grow(NodeId node, std::size_t by);
  bool before(NodeId a, NodeId b) const;

  const Graph& graph_;
  std::vector<std::size_t> sizes_;
  std::vector<std::vector<NodeId>> children_;
  std::vector<std::vector<NodeId>> parents_;
};

}  // namespace weir::inline topology
