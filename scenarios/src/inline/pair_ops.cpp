// The ops that read two nodes.
#include <array>

#include "inline/ops.hpp"

namespace weir::ops {
namespace {

// In the order of their names.
enum class JoinKind : std::uint8_t { inner, left, outer };
constexpr auto join_kinds = std::to_array<std::string_view>({"inner", "left", "outer"});

Json pair_of(const Json& left, const Json& right) { return Json::array({left, right}); }

const Output& partner_of(const Output& input) {
  if (input.partner->window_sizes != input.window_sizes)
    throw TopologyError("the keys of its two inputs have different windows");
  return *input.partner;
}

Output join_stream(const Output& input, JoinKind kind) {
  if (kind == JoinKind::outer) throw TopologyError("a stream and a table have no outer join");
  return std::visit(
      [&]<class K>(const Stream<K>& stream) {
        const auto& table = std::get<Table<K>>(partner_of(input).table());
        const Joined<K, Json> with{.key_serde = new_key_serde<K>(input)};
        return input.with(kind == JoinKind::inner ? stream.join(table, &pair_of, with)
                                                  : stream.left_join(table, &pair_of, with));
      },
      input.stream());
}

Output join_streams(const Output& input, JoinKind kind, const JoinWindows& windows,
                    const std::string& store) {
  const Output& other = partner_of(input);
  return std::visit(
      [&]<class K>(const Stream<K>& left) {
        const auto& right = std::get<Stream<K>>(other.stream());
        const StreamJoined<K, Json, Json> with{
            .store = store, .key_serde = new_key_serde<K>(input.has_new_key ? input : other)};
        if (kind == JoinKind::inner) return input.with(left.join(right, &pair_of, windows, with));
        return input.with(kind == JoinKind::left ? left.left_join(right, &pair_of, windows, with)
                                                 : left.outer_join(right, &pair_of, windows, with));
      },
      input.stream());
}

JoinWindows read_join_windows(const Field& window) {
  window.allow_only({"before", "after", "grace"});
  JoinWindows windows{.before = window.at("before").duration()};
  if (const auto after = window.find("after")) windows.after = after->duration();
  if (const auto grace = window.find("grace")) windows.grace = grace->duration();
  return windows;
}

Output join_tables(const Output& input, JoinKind kind, const std::string& store) {
  return std::visit(
      [&]<class K>(const Table<K>& left) {
        const auto& right = std::get<Table<K>>(partner_of(input).table());
        const Materialized<K, Json> as{.store = store};
        if (kind == JoinKind::inner) return input.with(left.join(right, &pair_of, as));
        return input.with(kind == JoinKind::left ? left.left_join(right, &pair_of, as)
                                                 : left.outer_join(right, &pair_of, as));
      },
      input.table());
}

}  // namespace

AddNode read_merge(const Field& node, const DeclaredTopics& /*topics*/) {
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

AddNode read_join(const Field& node, const DeclaredTopics& /*topics*/) {
  node.at("with");
  for (const std::string_view name : {"on", "grace"}) {
    if (const auto option = node.find(name)) option->fail("this kind of join is not supported yet");
  }
  const std::optional<Field> type = node.find("type");
  const auto kind = static_cast<JoinKind>(type ? type->choice("join type", join_kinds) : 0);
  std::optional<JoinWindows> windows;
  if (const auto window = node.find("window")) windows = read_join_windows(*window);
  return [kind, windows, store = read_store_name(node)](StreamsBuilder& /*builder*/,
                                                        const Output& input) {
    if (windows) return join_streams(input, kind, *windows, store);
    if (!input.partner->is_table()) {
      throw TopologyError("'with' must name a table, unless two streams are joined in a 'window'");
    }
    if (input.is_table()) return join_tables(input, kind, store);
    if (!store.empty()) throw TopologyError("a stream's join with a table has no store to name");
    return join_stream(input, kind);
  };
}

}  // namespace weir::ops
