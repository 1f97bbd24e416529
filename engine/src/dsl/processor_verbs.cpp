// Processors, and the global stores that they and global tables fill.
#include <fmt/format.h>

#include <algorithm>

#include "dsl/nodes.hpp"
#include "operators/operators.hpp"
#include "topology/store_definitions.hpp"

namespace weir::detail {
namespace {

StoreId add_or_share_store(GraphBuilder& builder, const StoreDefinition& definition) {
  const std::optional<StoreId> existing = builder.graph().store_named(definition.name);
  if (!existing) return builder.add_store(store_from(definition));
  StoreSpec& store = builder.store(*existing);
  require_fit(definition, store);
  if (store.kind == StoreKind::timers)
    throw TopologyError(
        fmt::format("the timers '{}' can belong to one processor only", store.name));
  if (store.written_by_processors && store.global_topic.empty()) {
    const StoreSpec asked = store_from(definition);
    const auto durations = [](const StoreSpec& spec) {
      return spec.windows ? std::pair(spec.windows->size(), spec.windows->retention())
                          : std::pair(spec.history, spec.history);
    };
    if (asked.persistent != store.persistent || asked.logged != store.logged ||
        durations(asked) != durations(store)) {
      throw TopologyError(
          fmt::format("two processors describe store '{}' differently; give both the "
                      "same spec",
                      store.name));
    }
  }
  store.read_by_processors = true;
  return *existing;
}

Flow add_global_source(const std::shared_ptr<GraphBuilder>& builder, Reading reading) {
  if (!reading.name.empty()) reading.name += "-source";
  require_unread(*builder, reading.topics.front());
  Flow source = add_source(builder, reading);
  builder->node(source.node).global = true;
  return source;
}

StoreId add_global(GraphBuilder& builder, StoreSpec store, const Reading& reading) {
  store.cached = false;
  // A global store's source topic serves as its changelog.
  store.logged = false;
  store.global_topic = reading.topics.front();
  return builder.add_store(std::move(store));
}

}  // namespace

NodeId add_processor_node(GraphBuilder& builder, const std::string& name,
                          std::vector<NodeId> parents, const Processing& processing) {
  NodeSpec node{.name = name,
                .kind = NodeKind::processor,
                .parents = std::move(parents),
                .make = operators::processor_operator(processing)};
  for (const StoreDefinition& definition : processing.stores) {
    const std::optional<StoreId> known = builder.graph().store_named(definition.name);
    if (known && std::ranges::count(node.stores, *known) > 0)
      throw TopologyError(
          fmt::format("processor '{}' names store '{}' twice", name, definition.name));
    const StoreId store = add_or_share_store(builder, definition);
    // Every processor can read a global store without being connected to it.
    if (builder.store(store).global_topic.empty()) node.stores.push_back(store);
  }
  return builder.add_node(std::move(node));
}

Flow add_processor(const Flow& from, const Processing& processing, bool changes_key) {
  // Unlike most, a name that is given here uses up no index.
  const std::string name =
      processing.name.empty()
          ? from.builder->name(changes_key ? "KSTREAM-PROCESSOR" : "KSTREAM-PROCESSVALUES")
          : processing.name;
  Flow flow = from;
  flow.node = add_processor_node(*from.builder, name, {from.node}, processing);
  from.builder->node(flow.node).changes_key = changes_key;
  flow.rekeyed = from.rekeyed || changes_key;
  return flow;
}

void add_global_store(const std::shared_ptr<GraphBuilder>& builder, const Reading& reading,
                      const Processing& processing) {
  const Flow source = add_global_source(builder, reading);
  append(source, {.name = builder->name("KTABLE-SOURCE", reading.name),
                  .kind = NodeKind::processor,
                  .stores = {add_global(*builder, store_from(processing.stores.front()), reading)},
                  .global = true,
                  .make = operators::processor_operator(processing)});
}

Flow add_global_table(const std::shared_ptr<GraphBuilder>& builder, const Reading& reading,
                      const TableStore& as) {
  const std::string& topic = reading.topics.front();
  if (as.history)
    throw TopologyError(fmt::format("the global table of '{}' cannot be versioned", topic));
  const std::string store = builder->store_name(topic, as.store);
  const Flow source = add_global_source(builder, reading);
  return append(source, {.name = builder->name("KTABLE-SOURCE",
                                               reading.name.empty() ? as.name : reading.name),
                         .kind = NodeKind::table,
                         .stores = {add_global(*builder, row_store(store, source, as), reading)},
                         .global = true,
                         .make = operators::table_operator()});
}

}  // namespace weir::detail
