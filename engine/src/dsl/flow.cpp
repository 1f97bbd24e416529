#include "weir/detail/flow.hpp"

#include <fmt/format.h>

#include "dsl/graph_builder.hpp"
#include "operators/operators.hpp"

namespace weir {

Suppressed until_window_closes() { return {}; }

Suppressed Suppressed::named(std::string name) const {
  Suppressed changed = *this;
  changed.name_ = std::move(name);
  return changed;
}

Suppressed Suppressed::stored_in(std::string store) const {
  Suppressed changed = *this;
  changed.store_ = std::move(store);
  return changed;
}

namespace detail {
namespace {

std::string_view prefix_of(Verb verb) {
  switch (verb) {
    case Verb::filter:
      return "KSTREAM-FILTER";
    case Verb::map:
      return "KSTREAM-MAP";
    case Verb::map_values:
      return "KSTREAM-MAPVALUES";
    case Verb::flat_map_values:
      return "KSTREAM-FLATMAPVALUES";
    case Verb::select_key:
      return "KSTREAM-KEY-SELECT";
  }
  return {};
}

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

// Sends the flow through the topic "<base>-repartition", so that equal keys meet in one task.
Flow repartition(Flow flow, const std::string& base) {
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

  const Flow keyed = append(flow, {.name = filter_name, .make = repartition_filter_operator()});
  append(keyed, sink_node(keyed, sink_name, topic, true));
  flow.node = builder.add_node({.name = source_name,
                                .kind = NodeKind::source,
                                .topic = topic,
                                .repartition = true,
                                .key = flow.key,
                                .value = flow.value,
                                .make = source_operator()});
  return flow;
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
  flow.rekeyed = flow.rekeyed || verb == Verb::map || verb == Verb::select_key;
  return flow;
}

void add_sink(const Flow& from, const std::string& topic, const std::string& name) {
  append(from, sink_node(from, from.builder->name("KSTREAM-SINK", name), topic, false));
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
              .make = windowed ? window_aggregate_operator(aggregation.aggregator, aggregation.key)
                               : aggregate_operator(aggregation.aggregator)});
  table.key = aggregation.table_key;
  table.value = aggregation.result;
  table.windows = aggregation.windows;
  table.group_name.clear();
  return table;
}

Flow add_table_filter(const Flow& from, Predicate predicate, const std::string& name) {
  return append(from, {.name = from.builder->name("KTABLE-FILTER", name),
                       .make = table_filter_operator(std::move(predicate))});
}

Flow add_table_map(const Flow& from, Compute mapper, MakeSlot make_slot, const std::string& name) {
  return append(from, {.name = from.builder->name("KTABLE-MAPVALUES", name),
                       .make = table_map_operator(std::move(mapper), make_slot)});
}

Flow add_suppress(const Flow& from, const Suppressed& how) {
  GraphBuilder& builder = *from.builder;
  const std::string name = how.name().empty() ? builder.name("KTABLE-SUPPRESS") : how.name();
  if (!from.windows) {
    throw TopologyError(fmt::format(
        "suppress '{}' waits for windows to close, but its table does not come from a windowed "
        "aggregation.\nAdd .windowed_by(...) before the aggregation.",
        name));
  }
  // Kafka Streams cannot name this store alone, so later nodes keep the index that they have there.
  const std::string usual_store =
      builder.store_name("KTABLE-SUPPRESS", how.name().empty() ? "" : how.name() + "-store");
  const StoreId store = builder.add_store({.name = how.store().empty() ? usual_store : how.store(),
                                           .kind = StoreKind::suppress_buffer,
                                           .key = from.key,
                                           .value = from.value,
                                           .windows = from.windows});
  builder.require_old_values(from.node);
  return append(
      from,
      {.name = name, .kind = NodeKind::suppress, .stores = {store}, .make = suppress_operator()});
}

Flow add_to_stream(const Flow& from, const std::string& name) {
  const Transform as_it_is = [](const void* key, const void* value, Emit& emit) {
    emit(key, value);
  };
  Flow stream = append(from, {.name = from.builder->name("KTABLE-TOSTREAM", name),
                              .make = transform_operator(as_it_is)});
  stream.windows.reset();
  return stream;
}

}  // namespace detail
}  // namespace weir
