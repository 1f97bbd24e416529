#include "topology/node_order.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <memory>
#include <utility>

#include "base/java_hash_order.hpp"

namespace weir::inline topology {
namespace {

// A red-black tree, like Java's TreeSet. The order changes between insertions, which std::set
// forbids, so where an item lands depends on the shape of the tree.
class TreeSet {
 public:
  using Before = std::function<bool(NodeId, NodeId)>;

  void insert(NodeId item, const Before& before) {
    insert(root_, item, before);
    root_->red = false;
  }

  std::vector<NodeId> items() const {
    std::vector<NodeId> items;
    collect(root_, items);
    return items;
  }

 private:
  struct Entry;
  using Link = std::unique_ptr<Entry>;
  struct Entry {
    NodeId item = 0;
    bool red = true;
    std::array<Link, 2> below;
  };

  static bool is_red(const Link& link) { return link && link->red; }

  static void insert(Link& top, NodeId item, const Before& before) {
    if (!top) top = std::make_unique<Entry>(Entry{.item = item});
    if (top->item == item) return;
    const std::size_t side = before(item, top->item) ? 0 : 1;
    Link& child = top->below.at(side);
    insert(child, item, before);
    if (!child->red || std::ranges::none_of(child->below, is_red)) return;

    if (!is_red(top->below.at(1 - side))) {
      if (is_red(child->below.at(1 - side))) lift(child, 1 - side);
      lift(top, side);
      top->red = false;
    } else {
      top->red = true;
    }
    for (const Link& each : top->below) each->red = !top->red;
  }

  // Rotates, so that the child on that side takes its parent's place.
  static void lift(Link& top, std::size_t side) {
    Link child = std::move(top->below.at(side));
    top->below.at(side) = std::move(child->below.at(1 - side));
    child->below.at(1 - side) = std::move(top);
    top = std::move(child);
  }

  static void collect(const Link& top, std::vector<NodeId>& items) {
    if (!top) return;
    collect(top->below[0], items);
    items.push_back(top->item);
    collect(top->below[1], items);
  }

  Link root_;
};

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
  const TreeSet::Before order = std::bind_front(&NodeOrder::before, this);
  std::map<NodeId, TreeSet> children;
  for (const NodeId id : subtopology) {
    TreeSet parents;
    for (const NodeId parent : shown(graph_.nodes[id].parents)) {
      parents.insert(parent, order);
      children[parent].insert(id, order);
      grow(parent, sizes_[id]);
    }
    parents_[id] = parents.items();
  }
  for (const auto& [id, set] : children) children_[id] = set.items();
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
