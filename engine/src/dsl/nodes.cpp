#include "dsl/nodes.hpp"

#include <fmt/format.h>

#include "operators/operators.hpp"

namespace weir::detail {

Flow append(Flow flow, NodeSpec node) {
  node.parents = {flow.node};
  flow.node = flow.builder->add_node(std::move(node));
  return flow;
}

NodeSpec sink_node(const Flow& from, std::string name, std::string topic, bool repartition) {
  return {.name = std::move(name),
          .kind = NodeKind::sink,
          .topic = std::move(topic),
          .repartition = repartition,
          .key = from.key,
          .value = from.value,
          .make = sink_operator()};
}

Flow through_topic(Flow flow, const std::string& topic, std::string sink_name,
                   std::string source_name, std::optional<std::int32_t> partitions) {
  if (flow.builder->source_of(topic, true)) {
    throw TopologyError(fmt::format(
        "two aggregations would be repartitioned through '{}'; give each a grouping of its own",
        topic));
  }
  NodeSpec sink = sink_node(flow, std::move(sink_name), topic, true);
  sink.partitions = partitions;
  append(flow, std::move(sink));
  flow.node = flow.builder->add_node({.name = std::move(source_name),
                                      .kind = NodeKind::source,
                                      .topic = topic,
                                      .repartition = true,
                                      .key = flow.key,
                                      .value = flow.value,
                                      .make = source_operator()});
  return flow;
}

Flow repartition(Flow flow, const std::string& base, std::optional<std::int32_t> partitions) {
  GraphBuilder& builder = *flow.builder;
  const std::string topic = base + "-repartition";
  const bool generated =
      base.starts_with("KSTREAM") && base.size() > 10 &&
      base.find_first_not_of("0123456789", base.size() - 10) == std::string::npos;
  const auto name = [&](std::string_view prefix, const char* suffix) {
    return builder.name(prefix, generated ? std::string() : topic + suffix);
  };
  const std::string sink_name = name("KSTREAM-SINK", "-sink");
  const std::string filter_name = name("KSTREAM-FILTER", "-filter");
  const std::string source_name = name("KSTREAM-SOURCE", "-source");
  flow.rekeyed = false;

  if (const auto source = builder.source_of(topic, true)) {
    // The aggregations of one named grouping share its topic. The sink stands just before its
    // source.
    const NodeSpec& filter = builder.node(builder.node(*source - 1).parents.front());
    if (filter.parents.front() != flow.node) {
      throw TopologyError(fmt::format(
          "two different streams would be repartitioned through '{}'; rename one grouping", topic));
    }
    flow.node = *source;
    return flow;
  }

  return through_topic(append(flow, {.name = filter_name, .make = repartition_filter_operator()}),
                       topic, sink_name, source_name, partitions);
}

void require_one_builder(const Flow& first, const Flow& second) {
  if (first.builder != second.builder)
    throw TopologyError("streams and tables of two StreamsBuilders cannot be combined");
}

}  // namespace weir::detail
