#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/time.hpp"
#include "dsl/nodes.hpp"
#include "operators/operators.hpp"

namespace weir::detail {
namespace {

WindowSpec windows_of_join_stores(const JoinWindows& windows) {
  const auto [shorter, longer] = std::minmax(windows.before, windows.after);
  if (longer.count() < 0 || shorter < -longer) {
    throw TopologyError(
        fmt::format("a join's window of {} ms before and {} ms after ends before it starts.\n"
                    "One of the two may be negative, but their sum may not.",
                    windows.before.count(), windows.after.count()));
  }
  const WindowSpec kept =
      WindowSpec(WindowKind::join, saturating_sum(shorter, longer)).grace(windows.grace);
  // A shifted window reaches further from its record than it is long.
  if (shorter.count() >= 0) return kept;
  return kept.retention(
      WindowSpec(WindowSpec(WindowKind::join, longer).grace(windows.grace)).expires_after());
}

}  // namespace

Flow add_stream_table_join(const Flow& stream, const Flow& table, const Joining& joining,
                           std::optional<Duration> grace, const TableStore& as) {
  const std::string& name = as.name;
  require_one_builder(stream, table);
  GraphBuilder& builder = *stream.builder;
  const Flow input =
      stream.rekeyed
          ? repartition(stream, name.empty() ? std::string(builder.node(stream.node).name) : name)
          : stream;
  const bool left = joining.type == JoinType::left;
  NodeSpec node{.name = builder.name(left ? "KSTREAM-LEFTJOIN" : "KSTREAM-JOIN", name),
                .kind = NodeKind::join,
                .looks_up = {table.node},
                .keeps_null_keys = left,
                .finds_partners = true,
                .make = operators::stream_table_join_operator(joining, grace)};
  if (grace) {
    if (grace->count() < 0 || !table.history || *table.history < *grace) {
      throw TopologyError(fmt::format(
          "join '{}' has a grace period of {} ms. That must not be negative, and its table must be "
          "versioned, with at least as much history.",
          node.name, grace->count()));
    }
    node.stores = {builder.add_store({.name = as.store.empty() ? node.name + "-Buffer" : as.store,
                                      .kind = StoreKind::join_buffer,
                                      .key = input.key ? input.key : table.key,
                                      .value = input.value,
                                      .holds_for = *grace})};
  }
  builder.require_rows(table.node);
  builder.require_copartitioning(node.name, input.node, table.node, true);
  Flow joined = append(input, std::move(node));
  joined.value = joining.result;
  return joined;
}

Flow add_global_join(const Flow& stream, const Flow& table, Compute selector,
                     const Joining& joining, const std::string& name) {
  require_one_builder(stream, table);
  const StoreId store = stream.builder->node(table.node).stores.front();
  Flow joined = append(
      stream, {.name = stream.builder->name("KSTREAM-LEFTJOIN", name),
               .kind = NodeKind::join,
               .looks_up = {table.node},
               .keeps_null_keys = joining.type == JoinType::left,
               .finds_partners = true,
               .make = operators::global_join_operator(joining, std::move(selector), store)});
  joined.value = joining.result;
  return joined;
}

Flow add_stream_join(const Flow& left, const Flow& right, const Joining& joining,
                     const JoinWindows& windows, const TableStore& as) {
  require_one_builder(left, right);
  const WindowSpec kept = windows_of_join_stores(windows);
  GraphBuilder& builder = *left.builder;
  const auto partitioned = [&](const Flow& side, const char* suffix) {
    if (!side.rekeyed) return side;
    return repartition(side, as.name.empty() ? builder.node(side.node).name : as.name + suffix);
  };
  const std::array inputs{partitioned(left, "-left"), partitioned(right, "-right")};

  const bool outer = joining.type == JoinType::outer;
  const bool keeps_left = joining.type != JoinType::inner;
  const std::array suffixes{outer ? "-outer-this-join" : "-this-join",
                            keeps_left ? "-outer-other-join" : "-other-join"};
  const std::array windowed{builder.name("KSTREAM-WINDOWED", as.name, "-this-windowed"),
                            builder.name("KSTREAM-WINDOWED", as.name, "-other-windowed")};
  const std::array generated{builder.name(outer ? "KSTREAM-OUTERTHIS" : "KSTREAM-JOINTHIS"),
                             builder.name(keeps_left ? "KSTREAM-OUTEROTHER" : "KSTREAM-JOINOTHER")};
  const std::string merge_name = builder.name("KSTREAM-MERGE", as.name, "-merge");
  builder.require_copartitioning(merge_name, inputs[0].node, inputs[1].node, false);

  const CodecPtr key = left.key ? left.key : right.key;
  std::array<Flow, 2> stored;
  std::array<StoreId, 2> stores{};
  for (std::size_t side = 0; side < 2; ++side) {
    const std::string name =
        (as.store.empty() ? generated.at(side) : as.store + suffixes.at(side)) + "-store";
    stores.at(side) = builder.add_store({.name = name,
                                         .kind = StoreKind::window,
                                         .key = key,
                                         .value = inputs.at(side).value,
                                         .windows = kept,
                                         .before = windows.before,
                                         .cached = false,
                                         .logs_headers = true});
    stored.at(side) = append(inputs.at(side), {.name = windowed.at(side),
                                               .kind = NodeKind::join,
                                               .stores = {stores.at(side)},
                                               .make = operators::join_window_operator()});
  }

  const operators::StreamJoin join{joining.joiner, joining.make_slot, windows, stores[0],
                                   stores[1],      keeps_left,        outer};
  const auto side_node = [&](std::size_t side) {
    return NodeSpec{.name = as.name.empty() ? generated.at(side) : as.name + suffixes.at(side),
                    .kind = NodeKind::join,
                    .looks_up = {stored.at(1 - side).node},
                    .keeps_null_keys = keeps_left,
                    .finds_partners = true,
                    .make = operators::stream_join_operator(join, side == 0)};
  };
  NodeSpec from_left = side_node(0);
  if (keeps_left) {
    const std::string name =
        as.store.empty() ? "KSTREAM-OUTERSHARED-" + generated[0].substr(generated[0].size() - 10)
                         : as.store + (outer ? "-outer-shared-join" : "-left-shared-join");
    const CodecPtr raw = default_codec<std::vector<std::byte>>();
    from_left.stores = {builder.add_store({.name = name + "-store",
                                           .kind = StoreKind::unmatched,
                                           .key = raw,
                                           .value = raw,
                                           .cached = false,
                                           .unnamed = as.store.empty()})};
  }
  const NodeId left_join = append(stored[0], std::move(from_left)).node;
  NodeSpec from_right = side_node(1);
  if (keeps_left) from_right.looks_up.push_back(left_join);
  const NodeId right_join = append(stored[1], std::move(from_right)).node;
  const NodeId merge = builder.add_node({.name = merge_name,
                                         .parents = {left_join, right_join},
                                         .make = operators::stream_join_merge_operator(join)});
  return {.builder = left.builder, .node = merge, .key = key, .value = joining.result};
}

Flow add_table_join(const Flow& left, const Flow& right, const Joining& joining,
                    const TableStore& as) {
  require_one_builder(left, right);
  GraphBuilder& builder = *left.builder;
  const std::string store = as.asked_for() ? builder.store_name("KTABLE-MERGE", as.store) : "";
  const std::string name = builder.name("KTABLE-MERGE", as.name);
  const std::string left_name = builder.name("KTABLE-JOINTHIS", as.name, "-join-this");
  const std::string right_name = builder.name("KTABLE-JOINOTHER", as.name, "-join-other");

  // A side whose rows have results without a partner must tell a delete from an update that changed
  // nothing.
  const bool left_alone = joining.type != JoinType::inner;
  const bool right_alone = joining.type == JoinType::outer;
  if (left_alone) builder.require_old_values(left.node);
  if (right_alone) builder.require_old_values(right.node);
  builder.require_rows(left.node);
  builder.require_rows(right.node);
  builder.require_copartitioning(name, left.node, right.node, false);

  const Join reversed = [joiner = joining.joiner](const void* key, const void* right_value,
                                                  const void* left_value, Slot& slot) {
    joiner(key, left_value, right_value, slot);
  };
  const auto add_side = [](const std::string& side_name, const Flow& own, const Flow& other,
                           operators::TableJoinSide side) {
    return append(own, {.name = side_name,
                        .kind = NodeKind::join,
                        .looks_up = {other.node},
                        .finds_partners = true,
                        .make = operators::table_join_operator(std::move(side))});
  };
  const Flow from_left = add_side(
      left_name, left, right, {joining.joiner, joining.make_slot, true, left_alone, right_alone});
  const Flow from_right = add_side(right_name, right, left,
                                   {reversed, joining.make_slot, false, right_alone, left_alone});

  Flow joined{.builder = left.builder,
              .key = left.key ? left.key : right.key,
              .value = joining.result,
              .history = as.history};
  NodeSpec merge{.name = name,
                 .kind = NodeKind::table,
                 .parents = {from_left.node, from_right.node},
                 .make = operators::table_operator()};
  if (as.asked_for()) merge.stores = {builder.add_store(row_store(store, joined, as))};
  joined.node = builder.add_node(std::move(merge));
  return joined;
}

}  // namespace weir::detail
