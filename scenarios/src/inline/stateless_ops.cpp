#include <fmt/format.h>

#include <span>

#include "inline/ops.hpp"
#include "inline/serdes.hpp"
#include "scenario/json_value.hpp"
#include "scenario/limits.hpp"

namespace weir::ops {
namespace {

struct TopicSerdes {
  std::string topic;
  Serde<Json> key;
  Serde<Json> value;
};

TopicSerdes read_topic(const Field& node, const DeclaredTopics& topics) {
  std::string name = node.at("topic").topic_name();
  const ScenarioTopic topic = topics.contains(name) ? topics.at(name) : ScenarioTopic();
  return {.topic = std::move(name),
          .key = key_serde_for(topic.declared_key.value_or(Encoding::string)),
          .value = value_serde_for(topic.declared_value.value_or(Encoding::json))};
}

template <class K>
Serde<K> in_windows(const Serde<Json>& inner, std::span<const Duration> sizes) {
  if constexpr (is_windowed<K>) {
    return windowed_serde(in_windows<decltype(K::key)>(inner, sizes.first(sizes.size() - 1)),
                          sizes.back());
  } else {
    return inner;
  }
}

// For an op that streams and tables both have.
template <class Call>
AddNode on_stream_or_table(Call call) {
  return [call = std::move(call)](StreamsBuilder& /*builder*/, const Output& input) {
    const auto add = [&](const auto& records) { return input.with(call(records)); };
    return input.is_table() ? std::visit(add, input.table()) : std::visit(add, input.stream());
  };
}

// For an op that replaces a stream's key, and with it the key's windows.
template <class Call>
AddNode with_new_key(Call call) {
  return [call = std::move(call)](StreamsBuilder& /*builder*/, const Output& input) {
    return Output{.has_new_key = true}.with(std::visit(call, input.stream()));
  };
}

Json::array_t elements_of(Json list, const std::string& place) {
  if (list.is_null()) return {};
  if (!list.is_array()) {
    throw Error(fmt::format("{} must give an array or null, but gave {}", place,
                            shortened(spaced_text(list))));
  }
  return std::move(list.get_ref<Json::array_t&>());
}

}  // namespace

Evaluate read_key_expression(const Field& source) {
  return {[expression = read_expression(source)](const Json& key, const Json& value) {
    return new_key(expression(key, value));
  }};
}

AddNode read_stream(const Field& node, const DeclaredTopics& topics) {
  return [from = read_topic(node, topics)](StreamsBuilder& builder, const Output& /*input*/) {
    return Output().with(
        builder.stream<Json, Json>(from.topic, {.key_serde = from.key, .value_serde = from.value}));
  };
}

AddNode read_table(const Field& node, const DeclaredTopics& topics) {
  if (const auto history = node.find("history"))
    history->fail("a versioned table is not supported yet");
  return [from = read_topic(node, topics), store = read_store_name(node)](StreamsBuilder& builder,
                                                                          const Output& /*input*/) {
    return Output().with(builder.table<Json, Json>(
        from.topic, {.key_serde = from.key, .value_serde = from.value}, store));
  };
}

AddNode read_repartition(const Field& node, const DeclaredTopics& /*topics*/) {
  std::optional<std::int32_t> partitions;
  if (const auto count = node.find("partitions"))
    partitions = static_cast<std::int32_t>(count->integer(1, max_partitions));
  return [partitions](StreamsBuilder& /*builder*/, const Output& input) {
    return std::visit(
        [&]<class K>(const Stream<K>& stream) {
          return input.with(
              stream.repartition({.partitions = partitions, .key_serde = new_key_serde<K>(input)}));
        },
        input.stream());
  };
}

AddNode read_to_table(const Field& node, const DeclaredTopics& /*topics*/) {
  return [store = read_store_name(node)](StreamsBuilder& /*builder*/, const Output& input) {
    return std::visit(
        [&]<class K>(const Stream<K>& stream) {
          return input.with(
              stream.to_table({.store = store, .key_serde = new_key_serde<K>(input)}));
        },
        input.stream());
  };
}

AddNode read_filter(const Field& node, const DeclaredTopics& /*topics*/) {
  const Evaluate where{read_expression(node.at("where"))};
  const auto keep = [where](const auto& key, const Json& value) {
    return is_truthy(where(key, value));
  };
  return on_stream_or_table([keep](const auto& records) { return records.filter(keep); });
}

AddNode read_map_values(const Field& node, const DeclaredTopics& /*topics*/) {
  const Evaluate mapper{read_expression(node.at("value"))};
  return on_stream_or_table([mapper](const auto& records) { return records.map_values(mapper); });
}

AddNode read_select_key(const Field& node, const DeclaredTopics& /*topics*/) {
  const Evaluate selector = read_key_expression(node.at("key"));
  return with_new_key([selector](const auto& stream) { return stream.select_key(selector); });
}

AddNode read_map(const Field& node, const DeclaredTopics& /*topics*/) {
  const Evaluate key_of = read_key_expression(node.at("key"));
  const Evaluate value_of{read_expression(node.at("value"))};
  const auto mapper = [key_of, value_of](const auto& key, const Json& value) {
    return std::pair(key_of(key, value), value_of(key, value));
  };
  return with_new_key([mapper](const auto& stream) { return stream.map(mapper); });
}

AddNode read_flat_map_values(const Field& node, const DeclaredTopics& /*topics*/) {
  const Field source = node.at("values");
  const auto mapper = [values = Evaluate{read_expression(source)}, place = source.path()](
                          const auto& key, const Json& value) {
    return elements_of(values(key, value), place);
  };
  return [mapper](StreamsBuilder& /*builder*/, const Output& input) {
    return std::visit(
        [&](const auto& stream) { return input.with(stream.flat_map_values(mapper)); },
        input.stream());
  };
}

AddNode read_to_stream(const Field& /*node*/, const DeclaredTopics& /*topics*/) {
  return [](StreamsBuilder& /*builder*/, const Output& input) {
    return std::visit([&](const auto& table) { return input.with(table.to_stream()); },
                      input.table());
  };
}

AddNode read_to(const Field& node, const DeclaredTopics& topics) {
  return [to = read_topic(node, topics)](StreamsBuilder& /*builder*/, const Output& input) {
    std::visit(
        [&]<class K>(const Stream<K>& stream) {
          stream.to(to.topic, {.key_serde = in_windows<K>(to.key, input.window_sizes),
                               .value_serde = to.value});
        },
        input.stream());
    return Output();
  };
}

}  // namespace weir::ops
