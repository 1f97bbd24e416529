#include <fmt/format.h>

#include <algorithm>

#include "dsl/nodes.hpp"
#include "operators/operators.hpp"

namespace weir::detail {
namespace {

// Adds the node that turns a stream's records into a table's updates.
Flow add_table(const Flow& stream, std::string name, const std::string& store, bool named) {
  Flow table =
      append(stream, {.name = std::move(name), .kind = NodeKind::table, .make = table_operator()});
  table.builder->offer_store(table.node, {.name = store, .key = table.key, .value = table.value});
  if (named) table.builder->require_rows(table.node);
  return table;
}

}  // namespace

Flow add_table_source(const std::shared_ptr<GraphBuilder>& builder, const std::string& topic,
                      CodecPtr key, CodecPtr value, const std::string& name, const TableStore& as) {
  const std::string store = builder->store_name(topic, as.store);
  const Flow source = add_source(builder, topic, std::move(key), std::move(value),
                                 name.empty() ? "" : name + "-source");
  return add_table(source, builder->name("KTABLE-SOURCE", name), store, !as.store.empty());
}

Flow add_to_table(const Flow& from, const TableStore& as) {
  const std::string name = from.builder->name("KSTREAM-TOTABLE", as.name);
  const std::string store = from.builder->store_name("KSTREAM-TOTABLE", as.store);
  return add_table(from.rekeyed ? repartition(from, name) : from, name, store, !as.store.empty());
}

Flow add_table_filter(const Flow& from, Predicate predicate, const std::string& name) {
  Flow filtered = append(from, {.name = from.builder->name("KTABLE-FILTER", name),
                                .make = table_filter_operator(std::move(predicate))});
  // Old values spare it from repeating deletes, but are not worth a store.
  if (from.builder->has_rows(from.node)) from.builder->require_old_values(filtered.node);
  return filtered;
}

Flow add_table_map(const Flow& from, Compute mapper, MakeSlot make_slot, const std::string& name) {
  return append(from, {.name = from.builder->name("KTABLE-MAPVALUES", name),
                       .make = table_map_operator(std::move(mapper), make_slot)});
}

Flow add_suppress(const Flow& from, const Suppressed& how) {
  const Suppression& rules = how.how();
  GraphBuilder& builder = *from.builder;
  const std::string name = rules.name.empty() ? builder.name("KTABLE-SUPPRESS") : rules.name;
  if (!rules.time_limit && !from.windows) {
    throw TopologyError(fmt::format(
        "suppress '{}' waits for windows to close, but its table does not come from a windowed "
        "aggregation.\nAdd .windowed_by(...) before the aggregation.",
        name));
  }
  // Kafka Streams cannot name this store alone, so later nodes keep the index that they have there.
  const std::string usual_store =
      builder.store_name("KTABLE-SUPPRESS", rules.name.empty() ? "" : rules.name + "-store");
  const StoreId store =
      builder.add_store({.name = rules.store.empty() ? usual_store : rules.store,
                         .kind = StoreKind::suppress_buffer,
                         .key = from.key,
                         .value = from.value,
                         .windows = rules.time_limit ? std::nullopt : from.windows});
  builder.require_old_values(from.node);
  return append(from, {.name = name,
                       .kind = NodeKind::suppress,
                       .stores = {store},
                       .make = suppress_operator(rules)});
}

Flow add_table_grouping(const Flow& from, Transform selector, CodecPtr key, CodecPtr value,
                        const std::string& name) {
  const std::string node_name = from.builder->name("KTABLE-SELECT", name);
  if (!key || !value) {
    throw TopologyError(
        fmt::format("group_by '{}' needs a serde for its new {}, whose type has no default one",
                    node_name, key ? "value" : "key"));
  }
  from.builder->require_old_values(from.node);
  const Flow grouped = append(
      from, {.name = node_name, .make = table_grouping_operator(std::move(selector), key, value)});
  return {.builder = from.builder,
          .node = grouped.node,
          .key = std::move(key),
          .value = std::move(value),
          .group_name = name};
}

Flow add_table_aggregation(const Flow& grouped, const Aggregation& aggregation) {
  GraphBuilder& builder = *grouped.builder;
  const std::string_view prefix =
      aggregation.kind == Aggregation::Kind::reduce ? "KTABLE-REDUCE" : "KTABLE-AGGREGATE";
  const auto part_name = [&](std::string_view part, const char* suffix) {
    return builder.name(part, aggregation.name.empty() ? "" : aggregation.name + suffix);
  };
  const std::string store_name = builder.store_name(prefix, aggregation.store);
  const std::string sink_name = part_name("KSTREAM-SINK", "-sink");
  const std::string source_name = part_name("KSTREAM-SOURCE", "-source");

  Flow changes = grouped;
  changes.value = change_codec();
  const std::string base = grouped.group_name.empty() ? store_name : grouped.group_name;
  changes = through_topic(changes, base + "-repartition", sink_name, source_name);
  const StoreId store =
      builder.add_store({.name = store_name, .key = aggregation.key, .value = aggregation.result});
  const Flow table =
      append(changes, {.name = builder.name(prefix, aggregation.name),
                       .kind = NodeKind::aggregate,
                       .stores = {store},
                       .make = table_aggregate_operator(aggregation.aggregator,
                                                        aggregation.subtractor, grouped.value)});
  return {.builder = table.builder,
          .node = table.node,
          .key = aggregation.key,
          .value = aggregation.result};
}

Flow add_to_stream(const Flow& from, const std::string& name) {
  Flow stream =
      append(from, {.name = from.builder->name("KTABLE-TOSTREAM", name), .make = pass_operator()});
  stream.windows.reset();
  return stream;
}

}  // namespace weir::detail
