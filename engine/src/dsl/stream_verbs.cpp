#include <fmt/format.h>

#include <algorithm>

#include "dsl/nodes.hpp"
#include "operators/operators.hpp"

namespace weir::detail {
namespace {

std::string_view prefix_of(Verb verb) {
  switch (verb) {
    case Verb::filter:
      return "KSTREAM-FILTER";
    case Verb::map:
      return "KSTREAM-MAP";
    case Verb::map_values:
      return "KSTREAM-MAPVALUES";
    case Verb::flat_map:
      return "KSTREAM-FLATMAP";
    case Verb::peek:
      return "KSTREAM-PEEK";
    case Verb::for_each:
      return "KSTREAM-FOREACH";
    case Verb::flat_map_values:
      return "KSTREAM-FLATMAPVALUES";
    case Verb::select_key:
      return "KSTREAM-KEY-SELECT";
  }
  return {};
}

}  // namespace

Flow add_source(const std::shared_ptr<GraphBuilder>& builder, const std::string& topic,
                CodecPtr key, CodecPtr value, const std::string& name) {
  NodeSpec node{.name = builder->name("KSTREAM-SOURCE", name),
                .kind = NodeKind::source,
                .topic = topic,
                .key = std::move(key),
                .value = std::move(value),
                .make = source_operator()};
  // A task reads a partition once, so streams of one topic share the first one's source.
  const std::optional<NodeId> earlier = builder->source_of(topic, false);
  const auto alike = [](const CodecPtr& first, const CodecPtr& second) {
    return second && first->type() == second->type() && first->format() == second->format();
  };
  if (earlier && !(alike(builder->node(*earlier).key, node.key) &&
                   alike(builder->node(*earlier).value, node.value))) {
    throw TopologyError(fmt::format(
        "topic '{}' is read twice, with different types.\nRead it once, and map that stream.",
        topic));
  }
  const NodeId id = earlier ? *earlier : builder->add_node(std::move(node));
  return {.builder = builder,
          .node = id,
          .key = builder->node(id).key,
          .value = builder->node(id).value};
}

Flow add_transform(const Flow& from, Verb verb, Transform transform, const std::string& name) {
  Flow flow = append(from, {.name = from.builder->name(prefix_of(verb), name),
                            .make = transform_operator(std::move(transform))});
  flow.rekeyed =
      flow.rekeyed || verb == Verb::map || verb == Verb::flat_map || verb == Verb::select_key;
  return flow;
}

void add_sink(const Flow& from, const std::string& topic, const std::string& name) {
  append(from, sink_node(from, from.builder->name("KSTREAM-SINK", name), topic, false));
}

Flow add_merge(const Flow& first, const Flow& second, const std::string& name) {
  require_one_builder(first, second);
  NodeSpec node{.name = first.builder->name("KSTREAM-MERGE", name),
                .parents = {first.node},
                .make = pass_operator()};
  if (second.node != first.node) node.parents.push_back(second.node);
  const auto common = [](const CodecPtr& a, const CodecPtr& b) {
    return a && b && a->format() == b->format() ? a : nullptr;
  };
  return {.builder = first.builder,
          .node = first.builder->add_node(std::move(node)),
          .key = common(first.key, second.key),
          .value = common(first.value, second.value),
          .rekeyed = first.rekeyed || second.rekeyed};
}

Flow add_repartition(const Flow& from, std::optional<std::int32_t> partitions,
                     const std::string& name) {
  if (partitions.value_or(1) < 1) throw TopologyError("a repartition needs at least one partition");
  return repartition(from, name.empty() ? from.builder->name("KSTREAM-REPARTITION") : name,
                     partitions);
}

Flow add_split(const Flow& from, const std::string& name) {
  return append(from,
                {.name = from.builder->name("KSTREAM-BRANCH", name), .make = split_operator()});
}

Flow add_branch(const Flow& split, Predicate predicate, const std::string& name) {
  GraphBuilder& builder = *split.builder;
  const NodeSpec& parent = builder.node(split.node);
  if (!parent.children.empty() && !builder.node(parent.children.back()).accepts) {
    throw TopologyError(fmt::format(
        "split '{}' has a branch after its default one, which no record could reach", parent.name));
  }
  const std::string suffix =
      name.empty() ? std::to_string(predicate ? parent.children.size() + 1 : 0) : name;
  return append(split, {.name = builder.name("KSTREAM-BRANCHCHILD", parent.name + suffix),
                        .accepts = std::move(predicate),
                        .make = pass_operator()});
}

Flow add_aggregation(const Flow& from, const Aggregation& aggregation) {
  GraphBuilder& builder = *from.builder;
  const std::string_view prefix =
      aggregation.kind == Aggregation::Kind::reduce ? "KSTREAM-REDUCE" : "KSTREAM-AGGREGATE";
  const std::string store_name = builder.store_name(prefix, aggregation.store);
  const std::string node_name = builder.name(prefix, aggregation.name);

  Flow input = from;
  if (!input.key) input.key = aggregation.key;
  if (input.rekeyed) {
    input = repartition(input, from.group_name.empty() ? store_name : from.group_name);
  }

  const bool windowed = aggregation.windows.has_value();
  const StoreId store =
      builder.add_store({.name = store_name,
                         .kind = windowed ? StoreKind::window : StoreKind::key_value,
                         .key = aggregation.table_key,
                         .value = aggregation.result,
                         .windows = aggregation.windows});
  Flow table = append(
      input, {.name = node_name,
              .kind = windowed ? NodeKind::window_aggregate : NodeKind::aggregate,
              .stores = {store},
              .make = windowed ? window_aggregate_operator(
                                     {aggregation.aggregator, aggregation.merger, aggregation.key},
                                     aggregation.windows->kind())
                               : aggregate_operator(aggregation.aggregator)});
  table.key = aggregation.table_key;
  table.value = aggregation.result;
  table.windows = aggregation.windows;
  table.group_name.clear();
  return table;
}

}  // namespace weir::detail
