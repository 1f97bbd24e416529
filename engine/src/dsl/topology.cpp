#include "weir/topology.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "dsl/nodes.hpp"
#include "topology/describe.hpp"
#include "weir/streams.hpp"

namespace weir {

// Immutable once built: each addition works on a copy, so one that fails leaves no trace.
struct detail::BuiltTopology {
  detail::GraphBuilder builder;
  Graph graph;
  std::vector<std::pair<detail::NodeHandle, NodeId>> handles;

  std::vector<NodeId> find(const std::vector<NodeHandle>& parents, const std::string& child) const {
    if (parents.empty()) throw TopologyError(fmt::format("node '{}' needs a parent", child));
    std::vector<NodeId> ids;
    for (const detail::NodeHandle& parent : parents) {
      const auto known = std::ranges::find_if(handles, [&](const auto& entry) {
        return entry.first.name == parent.name && *entry.first.type == *parent.type;
      });
      if (known == handles.end()) {
        throw TopologyError(fmt::format(
            "the parent '{}' of node '{}' was added to another topology", parent.name, child));
      }
      if (std::ranges::count(ids, known->second) == 0) ids.push_back(known->second);
    }
    return ids;
  }
};

namespace {

using Built = detail::BuiltTopology;

Topology topology_from(Built built) {
  Topology topology;
  detail::Access::inner(topology) = std::make_shared<const Built>(std::move(built));
  return topology;
}

}  // namespace

template <class Add>
void Topology::change(Add add_to) {
  auto changed = inner_ ? std::make_shared<Built>(*inner_) : std::make_shared<Built>();
  add_to(*changed, std::shared_ptr<detail::GraphBuilder>(changed, &changed->builder));
  changed->graph = changed->builder.build();
  inner_ = std::move(changed);
}

std::shared_ptr<const Graph> topology::shared_graph_of(const Topology& topology) {
  const std::shared_ptr<const Built>& built = detail::Access::inner(topology);
  if (!built || built->graph.nodes.empty())
    throw TopologyError("the topology is empty: it reads no topic");
  return {built, &built->graph};
}

Topology topology::with_edited_graph(const Topology& topology,
                                     const std::function<void(Graph&)>& edit) {
  Built built{.graph = graph_of(topology)};
  edit(built.graph);
  return topology_from(std::move(built));
}

std::string Topology::describe() const { return describe_text(graph_of(*this)); }

void Topology::add(const detail::NodeHandle& node, const detail::Reading& reading) {
  change([&](Built& built, const auto& builder) {
    for (const std::string& topic : reading.topics) detail::require_unread(*builder, topic);
    built.handles.emplace_back(node, detail::add_source(builder, reading).node);
  });
}

void Topology::add(const detail::NodeHandle& node, const Handles& parents,
                   const detail::Processing& processing) {
  change([&](Built& built, const auto& builder) {
    built.handles.emplace_back(
        node, detail::add_processor_node(*builder, node.name, built.find(parents, node.name),
                                         processing));
  });
}

void Topology::add(const Handles& parents, const detail::CodecPtr& key,
                   const detail::CodecPtr& value, const detail::Writing& writing) {
  change([&](Built& built, const auto& builder) {
    detail::add_sink_nodes(*builder, writing.name, built.find(parents, writing.name), key, value,
                           writing);
  });
}

void Topology::add_global(const detail::Reading& reading, const detail::Processing& processing) {
  change(
      [&](Built&, const auto& builder) { detail::add_global_store(builder, reading, processing); });
}

StreamsBuilder::StreamsBuilder() : builder_(std::make_shared<detail::GraphBuilder>()) {}

Topology StreamsBuilder::build() const {
  Topology topology = topology_from({*builder_, builder_->build()});
  graph_of(topology);  // Throws if it is empty.
  return topology;
}

}  // namespace weir
