#include "dsl/nodes.hpp"

#include <fmt/format.h>

#include "operators/operators.hpp"

namespace weir::detail {

Flow append(Flow flow, NodeSpec node) {
  node.parents = {flow.node};
  flow.node = flow.builder->add_node(std::move(node));
  return flow;
}

StoreSpec row_store(std::string name, const Flow& table, const TableStore& as) {
  if (as.history && as.history->count() < 0)
    throw TopologyError(fmt::format("store '{}' cannot have a negative history", name));
  return {.name = std::move(name),
          .kind = as.history ? StoreKind::versioned : StoreKind::key_value,
          .key = table.key,
          .value = table.value,
          .history = as.history.value_or(Duration(0)),
          // A cache would keep only one version of each key.
          .cached = as.cached && !as.history,
          .persistent = as.persistent,
          .logged = as.logged};
}

Flow add_table(const Flow& stream, std::string name, std::string store, const TableStore& as) {
  Flow table = append(
      stream,
      {.name = std::move(name), .kind = NodeKind::table, .make = operators::table_operator()});
  table.history = as.history;
  table.builder->offer_store(table.node, row_store(std::move(store), table, as));
  if (as.asked_for()) table.builder->require_rows(table.node);
  return table;
}

Flow through_topic(Flow flow, const std::string& topic, std::string sink_name,
                   std::string source_name, const Placement& placement) {
  if (flow.builder->source_of(topic, true)) {
    throw TopologyError(fmt::format(
        "two aggregations would be repartitioned through '{}'; give each a grouping of its own",
        topic));
  }
  append(flow, {.name = std::move(sink_name),
                .kind = NodeKind::sink,
                .topic = topic,
                .repartition = true,
                .key = flow.key,
                .value = flow.value,
                .partitioner = placement.partitioner,
                .partitions = placement.partitions,
                .make = operators::sink_operator()});
  flow.node = flow.builder->add_node({.name = std::move(source_name),
                                      .kind = NodeKind::source,
                                      .topic = topic,
                                      .repartition = true,
                                      .key = flow.key,
                                      .value = flow.value,
                                      .make = operators::source_operator()});
  return flow;
}

Flow repartition(Flow flow, const std::string& base, const Placement& placement) {
  GraphBuilder& builder = *flow.builder;
  const std::string topic = base + "-repartition";
  const bool generated =
      base.starts_with("KSTREAM") && base.size() > 10 &&
      base.find_first_not_of("0123456789", base.size() - 10) == std::string::npos;
  const auto name = [&](std::string_view prefix, const char* suffix) {
    return builder.name(prefix, generated ? "" : topic, suffix);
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

  return through_topic(
      append(flow, {.name = filter_name, .make = operators::repartition_filter_operator()}), topic,
      sink_name, source_name, placement);
}

void require_one_builder(const Flow& first, const Flow& second) {
  if (first.builder != second.builder)
    throw TopologyError("streams and tables of two StreamsBuilders cannot be combined");
}

}  // namespace weir::detail
