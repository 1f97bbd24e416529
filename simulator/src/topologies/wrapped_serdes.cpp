#include "topologies/wrapped_serdes.hpp"

#include "topology/graph.hpp"

namespace weir::topologies {

Topology with_wrapped_serdes(const Topology& topology, const WrapSerde& wrap) {
  using detail::Part;
  using enum SerdePlace::Kind;
  return with_edited_graph(topology, [&](Graph& graph) {
    const auto replace = [&](detail::CodecPtr& codec, const SerdePlace& place) {
      if (codec) codec = wrap(place, codec);
    };
    for (NodeSpec& node : graph.nodes) {
      if (node.kind != NodeKind::sink) continue;
      replace(node.key, {node.repartition ? repartition : output, node.topic, Part::key});
      replace(node.value, {node.repartition ? repartition : output, node.topic, Part::value});
    }
    for (StoreSpec& spec : graph.stores) {
      replace(spec.key, {store, spec.name, Part::key});
      replace(spec.inner_key, {store, spec.name, Part::key});
      replace(spec.value, {store, spec.name, Part::value});
    }
  });
}

}  // namespace weir::topologies
