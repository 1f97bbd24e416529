#include "topology/node_order.hpp"

#include <algorithm>
#include <boost/intrusive/set.hpp>
#include <deque>
#include <functional>
#include <map>
#include <utility>

#include "base/java_hash_order.hpp"

namespace weir::inline topology {
namespace {

struct TreeEntry : boost::intrusive::set_base_hook<> {
  NodeId node = 0;
};

// Java's TreeSet. The order changes between insertions, so where a node lands depends on the shape
// of the tree. std::set does not promise a shape, but this is the same red-black tree as Java's.
using TreeSet = boost::intrusive::multiset<
    TreeEntry, boost::intrusive::compare<std::function<bool(const TreeEntry&, const TreeEntry&)>>>;

std::vector<NodeId> nodes_in(const TreeSet& tree) {
  std::vector<NodeId> nodes;
  for (const TreeEntry& entry : tree) nodes.push_back(entry.node);
  return nodes;
}

}  // namespace

NodeOrder::NodeOrder(const Graph& graph)
    : graph_(graph),
      sizes_(graph.nodes.size(), 1),
      children_(graph.nodes.size()),
      parents_(graph.nodes.size()) {
  for (const Subtopology& subtopology : graph.subtopologies) link(shown(subtopology.nodes));
}

std::vector<NodeId> NodeOrder::sorted(std::vector<NodeId> ids) const {
  ids = shown(std::move(ids));
  std::ranges::sort(ids, std::bind_front(&NodeOrder::before, this));
  return ids;
}

std::vector<NodeId> NodeOrder::shown(std::vector<NodeId> ids) const {
  std::erase_if(ids, [this](NodeId id) { return graph_.nodes[id].hidden; });
  return ids;
}

void NodeOrder::link(std::vector<NodeId> subtopology) {
  JavaHashOrder().arrange(subtopology,
                          [this](NodeId id) { return java_string_hash(graph_.nodes[id].name); });
  const auto order = [this](const TreeEntry& a, const TreeEntry& b) {
    return before(a.node, b.node);
  };
  std::deque<TreeEntry> entries;
  const auto insert = [&](TreeSet& tree, NodeId node) {
    entries.emplace_back().node = node;
    tree.insert(entries.back());
  };
  std::map<NodeId, TreeSet> children;
  for (const NodeId id : subtopology) {
    TreeSet parents(order);
    for (const NodeId parent : shown(graph_.nodes[id].parents)) {
      insert(parents, parent);
      insert(children.try_emplace(parent, order).first->second, id);
      grow(parent, sizes_[id]);
    }
    parents_[id] = nodes_in(parents);
  }
  for (const auto& [id, set] : children) children_[id] = nodes_in(set);
}

// Only along the edges that are linked so far.
void NodeOrder::grow(NodeId node, std::size_t by) {
  sizes_[node] += by;
  for (const NodeId parent : parents_[node]) grow(parent, by);
}

bool NodeOrder::before(NodeId a, NodeId b) const {
  if (sizes_[a] != sizes_[b]) return sizes_[a] > sizes_[b];
  return graph_.nodes[a].name < graph_.nodes[b].name;
}

}  // namespace weir::inline topology
