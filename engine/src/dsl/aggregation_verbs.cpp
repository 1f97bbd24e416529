// Aggregations of one grouped stream, and of several.
#include <fmt/format.h>

#include "dsl/nodes.hpp"
#include "operators/operators.hpp"

namespace weir::detail {
namespace {

Flow partitioned(Flow grouped, const Aggregation& aggregation, const std::string& store) {
  if (!grouped.key) grouped.key = aggregation.key;
  if (!grouped.rekeyed) return grouped;
  return repartition(grouped, grouped.group_name.empty() ? store : grouped.group_name);
}

Flow add_aggregating_node(const std::shared_ptr<GraphBuilder>& builder, NodeSpec node,
                          const std::string& store_name, const Aggregation& aggregation,
                          std::vector<Folding::Input> inputs) {
  const std::optional<WindowSpec>& windows = aggregation.windows;
  Flow table{.builder = builder,
             .key = aggregation.table_key,
             .value = aggregation.result,
             .windows = windows,
             .history = aggregation.as.history};
  StoreSpec store = row_store(store_name, table, aggregation.as);
  if (windows) {
    if (table.history)
      throw TopologyError(
          fmt::format("store '{}' has windows, so it cannot be versioned", store_name));
    store.kind = StoreKind::window;
    store.inner_key = aggregation.key;
    store.windows = windows;
    store.logs_headers = windows->emit() == EmitStrategy::on_close;
    node.kind = NodeKind::window_aggregate;
    // A new session starts from the sessions that it merges, so the initializer's value is not its
    // old value.
    const bool sessions = windows->kind() == WindowKind::session;
    node.make = operators::window_aggregate_operator(
        {aggregation.aggregator, sessions ? nullptr : aggregation.initializer, aggregation.merger},
        windows->kind());
    if (sessions) {
      node.folding = std::make_shared<const Folding>(
          Folding{.inputs = std::move(inputs), .merger = aggregation.merger});
    }
  } else {
    node.kind = NodeKind::aggregate;
    node.make = operators::aggregate_operator(aggregation.aggregator, aggregation.initializer);
  }
  node.stores = {builder->add_store(std::move(store))};
  table.node = builder->add_node(std::move(node));
  return table;
}

}  // namespace

Flow add_aggregation(const Flow& from, const Aggregation& aggregation) {
  GraphBuilder& builder = *from.builder;
  const std::string_view prefix =
      aggregation.kind == Aggregation::Kind::reduce ? "KSTREAM-REDUCE" : "KSTREAM-AGGREGATE";
  const std::string store = builder.store_name(prefix, aggregation.as.store);
  const std::string name = builder.name(prefix, aggregation.as.name);
  const Flow input = partitioned(from, aggregation, store);
  Flow table = add_aggregating_node(from.builder, {.name = name, .parents = {input.node}}, store,
                                    aggregation, {{aggregation.aggregator, input.value}});
  builder.store(builder.node(table.node).stores.front()).regroups_windows = from.regroups_windows;
  if (aggregation.on_late) {
    aggregation.on_late(
        append({from.builder, table.node, input.key, input.value},
               {.name = name + "-late", .takes_late = true, .make = operators::pass_operator()}));
  }
  return table;
}

// Kafka Streams has an aggregation for each input, each with a stream time of its own, so a window
// that one has closed can be reopened by another. Here the node that merges them is the only one.
Flow add_cogroup(const std::vector<CogroupInput>& inputs, const Aggregation& aggregation) {
  const std::shared_ptr<GraphBuilder>& builder = inputs.front().grouped.builder;
  const std::string store = builder->store_name("COGROUPKSTREAM-AGGREGATE", aggregation.as.store);
  std::vector<Flow> flows;
  flows.reserve(inputs.size());
  for (const CogroupInput& input : inputs) {
    require_one_builder(inputs.front().grouped, input.grouped);
    flows.push_back(partitioned(input.grouped, aggregation, store));
  }

  const std::string& name = aggregation.as.name;
  const bool aggregates_nulls =
      aggregation.windows && aggregation.windows->kind() != WindowKind::sliding;
  NodeSpec merge;
  std::vector<Folding::Input> folded;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    folded.push_back({inputs[i].aggregator, flows[i].value});
    merge.parents.push_back(
        append(flows[i], {.name = builder->name("COGROUPKSTREAM-AGGREGATE", name,
                                                fmt::format("-cogroup-agg-{}", i)),
                          .kind = NodeKind::cogroup_input,
                          .make = operators::cogroup_input_operator(inputs[i].aggregator, i,
                                                                    aggregates_nulls)})
            .node);
  }
  merge.name = builder->name("COGROUPKSTREAM-MERGE", name, "-cogroup-merge");
  for (std::size_t i = 1; i < flows.size(); ++i)
    builder->require_copartitioning(merge.name, flows.front().node, flows[i].node, false);

  Aggregation of_all = aggregation;
  of_all.aggregator = operators::cogroup_aggregator();
  return add_aggregating_node(builder, std::move(merge), store, of_all, std::move(folded));
}

}  // namespace weir::detail
