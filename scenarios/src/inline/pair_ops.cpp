// The ops that read two nodes.
#include <array>

#include "inline/ops.hpp"

namespace weir::inlined {
namespace {

using detail::JoinType;

// In the order of JoinType.
constexpr auto join_kinds = std::to_array<std::string_view>({"inner", "left", "outer"});

Json pair_of(const Json& left, const Json& right) {
  return of_bounded_size(Json::array({left, right}));
}

const Output& partner_of(const Output& input) {
  if (input.partner->window_sizes != input.window_sizes)
    throw TopologyError("the keys of its two inputs have different windows");
  return *input.partner;
}

Output join_stream(const Output& input, JoinType kind, std::optional<Duration> grace,
                   const std::string& store) {
  return std::visit(
      [&]<class K>(const Stream<K>& stream) {
        const auto& table = std::get<Table<K>>(partner_of(input).table());
        const Joined<K, Json> with{
            .key_serde = new_key_serde<K>(input), .grace = grace, .store = store};
        return input.with(kind == JoinType::inner ? stream.join(table, &pair_of, with)
                                                  : stream.left_join(table, &pair_of, with));
      },
      input.stream());
}

Output join_streams(const Output& input, JoinType kind, const JoinWindows& windows,
                    const std::string& store) {
  const Output& other = partner_of(input);
  return std::visit(
      [&]<class K>(const Stream<K>& left) {
        const auto& right = std::get<Stream<K>>(other.stream());
        const StreamJoined<K, Json, Json> with{
            .store = store, .key_serde = new_key_serde<K>(input.has_new_key ? input : other)};
        if (kind == JoinType::inner) return input.with(left.join(right, &pair_of, windows, with));
        return input.with(kind == JoinType::left ? left.left_join(right, &pair_of, windows, with)
                                                 : left.outer_join(right, &pair_of, windows, with));
      },
      input.stream());
}

JoinWindows read_join_windows(const document::Field& window) {
  window.allow_only({"before", "after", "grace"});
  JoinWindows windows{.before = window.at("before").signed_duration()};
  if (const auto after = window.find("after")) windows.after = after->signed_duration();
  if (const auto grace = window.find("grace")) windows.grace = grace->duration();
  return windows;
}

Output join_tables(const Output& input, JoinType kind, const std::string& store) {
  return std::visit(
      [&]<class K>(const Table<K>& left) {
        const auto& right = std::get<Table<K>>(partner_of(input).table());
        const Materialized<K, Json> as{.store = store};
        if (kind == JoinType::inner) return input.with(left.join(right, &pair_of, as));
        return input.with(kind == JoinType::left ? left.left_join(right, &pair_of, as)
                                                 : left.outer_join(right, &pair_of, as));
      },
      input.table());
}

Output join_global(const Output& input, const GlobalTable& table, JoinType kind,
                   const Evaluate& on) {
  return std::visit(
      [&](const auto& stream) {
        return input.with(kind == JoinType::inner ? stream.join(table, on, &pair_of)
                                                  : stream.left_join(table, on, &pair_of));
      },
      input.stream());
}

Output join_by_foreign_key(const Output& input, JoinType kind, const Evaluate& on,
                           const std::string& store) {
  const auto* right = std::get_if<Table<Json>>(&input.partner->table());
  if (right == nullptr)
    throw TopologyError("'on' gives no window, but the keys of 'with' have one");
  return std::visit(
      [&]<class K>(const Table<K>& left) {
        const Materialized<K, Json> as{.store = store};
        return input.with(kind == JoinType::inner ? left.join(*right, on, &pair_of, as)
                                                  : left.left_join(*right, on, &pair_of, as));
      },
      input.table());
}

void refuse(bool wrong, const char* why) {
  if (wrong) throw TopologyError(why);
}

}  // namespace

AddNode read_merge(const document::Field& node, const DeclaredTopics& /*topics*/) {
  node.at("with");
  return [](StreamsBuilder& /*builder*/, const Output& input) {
    const Output& other = partner_of(input);
    Output merged = std::visit(
        [&]<class K>(const Stream<K>& stream) {
          return input.with(stream.merge(std::get<Stream<K>>(other.stream())));
        },
        input.stream());
    merged.has_new_key = input.has_new_key || other.has_new_key;
    return merged;
  };
}

AddNode read_join(const document::Field& node, const DeclaredTopics& /*topics*/) {
  node.at("with");
  const std::string store = read_store_name(node);
  JoinType kind = JoinType::inner;
  std::optional<JoinWindows> windows;
  std::optional<Evaluate> on;
  std::optional<Duration> grace;
  if (const auto type = node.find("type"))
    kind = static_cast<JoinType>(type->choice("join type", join_kinds));
  if (const auto window = node.find("window")) windows = read_join_windows(*window);
  if (const auto key = node.find("on")) on = read_key_expression(*key);
  if (const auto period = node.find("grace")) grace = period->duration();

  return [=](StreamsBuilder& /*builder*/, const Output& input) {
    const auto* global = std::get_if<GlobalTable>(&input.partner->records);
    const bool with_table = input.partner->is_table();
    refuse(on && global == nullptr && !(with_table && input.is_table()),
           "'on' is for a join with a global table, or of two tables");
    refuse(
        grace && (!with_table || input.is_table()),
        "'grace' is for a stream's join with a table; that of two streams has it in its 'window'");
    if (windows) return join_streams(input, kind, *windows, store);
    refuse(global == nullptr && !with_table,
           "'with' must name a table, unless two streams are joined in a 'window'");
    if (input.is_table() && with_table && !on) return join_tables(input, kind, store);

    refuse(kind == JoinType::outer, input.is_table() ? "a foreign-key join cannot be outer"
                                                     : "a stream and a table have no outer join");
    if (input.is_table() && with_table && on) return join_by_foreign_key(input, kind, *on, store);
    refuse(!store.empty() && !grace, "a stream's join with a table has no store to name");
    if (global == nullptr) return join_stream(input, kind, grace, store);
    return join_global(input, *global, kind,
                       on.value_or(Evaluate{[](const Json& key, const Json&) { return key; }}));
  };
}

}  // namespace weir::inlined
