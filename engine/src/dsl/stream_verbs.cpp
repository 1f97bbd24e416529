#include <fmt/format.h>

#include <array>

#include "dsl/nodes.hpp"
#include "operators/operators.hpp"

namespace weir::detail {

Flow add_transform(const Flow& from, Verb verb, Transform transform, const std::string& name) {
  // Kafka Streams' prefixes for generated names, in the order of Verb.
  constexpr auto verb_prefixes = std::to_array<std::string_view>(
      {"KSTREAM-FILTER", "KSTREAM-MAP", "KSTREAM-MAPVALUES", "KSTREAM-FLATMAP",
       "KSTREAM-FLATMAPVALUES", "KSTREAM-KEY-SELECT", "KSTREAM-PEEK", "KSTREAM-FOREACH"});
  const bool changes_key = verb == Verb::map || verb == Verb::flat_map || verb == Verb::select_key;
  const std::string_view prefix = verb_prefixes.at(static_cast<std::size_t>(verb));
  Flow flow = append(from, {.name = from.builder->name(prefix, name),
                            .changes_key = changes_key,
                            .forwards_all = verb == Verb::map_values || verb == Verb::peek,
                            .filters_stream = verb == Verb::filter,
                            .make = operators::transform_operator(std::move(transform))});
  flow.rekeyed = flow.rekeyed || changes_key;
  return flow;
}

Flow add_merge(const Flow& first, const Flow& second, const std::string& name) {
  require_one_builder(first, second);
  NodeSpec node{.name = first.builder->name("KSTREAM-MERGE", name),
                .parents = {first.node},
                .make = operators::pass_operator()};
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
                     ChoosePartitions partitioner, const std::string& name) {
  if (partitions.value_or(1) < 1) throw TopologyError("a repartition needs at least one partition");
  return repartition(from, name.empty() ? from.builder->name("KSTREAM-REPARTITION") : name,
                     {partitions, std::move(partitioner)});
}

Flow add_split(const Flow& from, const std::string& name) {
  return append(from, {.name = from.builder->name("KSTREAM-BRANCH", name),
                       .make = operators::split_operator()});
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
                        .make = operators::pass_operator()});
}

}  // namespace weir::detail
