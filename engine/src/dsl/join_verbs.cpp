#include "dsl/nodes.hpp"
#include "operators/operators.hpp"

namespace weir::detail {

Flow add_stream_table_join(const Flow& stream, const Flow& table, JoinType type, Join joiner,
                           MakeSlot make_slot, CodecPtr result, const std::string& name) {
  require_one_builder(stream, table);
  GraphBuilder& builder = *stream.builder;
  const Flow input =
      stream.rekeyed
          ? repartition(stream, name.empty() ? std::string(builder.node(stream.node).name) : name)
          : stream;
  const bool left = type == JoinType::left;
  const std::string node_name = builder.name(left ? "KSTREAM-LEFTJOIN" : "KSTREAM-JOIN", name);
  builder.require_rows(table.node);
  builder.require_copartitioning(node_name, input.node, table.node);
  Flow joined =
      append(input, {.name = node_name,
                     .kind = NodeKind::join,
                     .looks_up = {table.node},
                     .keeps_null_keys = left,
                     .make = stream_table_join_operator(std::move(joiner), make_slot, left)});
  joined.value = std::move(result);
  return joined;
}

Flow add_table_join(const Flow& left, const Flow& right, JoinType type, const Join& joiner,
                    MakeSlot make_slot, CodecPtr result, const TableStore& as) {
  require_one_builder(left, right);
  GraphBuilder& builder = *left.builder;
  const auto side_name = [&](std::string_view prefix, const char* suffix) {
    return builder.name(prefix, as.name.empty() ? "" : as.name + suffix);
  };
  const std::string name = builder.name("KTABLE-MERGE", as.name);
  const std::string left_name = side_name("KTABLE-JOINTHIS", "-join-this");
  const std::string right_name = side_name("KTABLE-JOINOTHER", "-join-other");

  // A side whose rows count alone must tell a delete from an update that changed nothing.
  const bool left_alone = type != JoinType::inner;
  const bool right_alone = type == JoinType::outer;
  if (left_alone) builder.require_old_values(left.node);
  if (right_alone) builder.require_old_values(right.node);
  builder.require_rows(left.node);
  builder.require_rows(right.node);
  builder.require_copartitioning(name, left.node, right.node);

  const Join reversed = [joiner](const void* right_value, const void* left_value, Slot& slot) {
    joiner(left_value, right_value, slot);
  };
  const Flow from_left =
      append(left, {.name = left_name,
                    .kind = NodeKind::join,
                    .looks_up = {right.node},
                    .make = table_join_operator({joiner, make_slot, left_alone, right_alone})});
  const Flow from_right =
      append(right, {.name = right_name,
                     .kind = NodeKind::join,
                     .looks_up = {left.node},
                     .make = table_join_operator({reversed, make_slot, right_alone, left_alone})});

  Flow joined{
      .builder = left.builder, .key = left.key ? left.key : right.key, .value = std::move(result)};
  NodeSpec merge{.name = name,
                 .kind = NodeKind::table,
                 .parents = {from_left.node, from_right.node},
                 .make = table_operator()};
  if (!as.store.empty())
    merge.stores = {
        builder.add_store({.name = as.store, .key = joined.key, .value = joined.value})};
  joined.node = builder.add_node(std::move(merge));
  return joined;
}

}  // namespace weir::detail
