// The ops of inline topologies. To add one, write its reader and list it in known_ops().
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "document/field.hpp"
#include "inline/expression.hpp"
#include "inline/serdes.hpp"
#include "records/topic.hpp"
#include "weir/json.hpp"
#include "weir/streams.hpp"

namespace weir::inlined {

using Json = nlohmann::json;

template <class K>
using Stream = KStream<K, Json>;
template <class K>
using Table = KTable<K, Json>;

// The DSL's types are fixed at compile time, so windows upon windows have to stop somewhere.
using WindowedKey = Windowed<Json>;
using TwiceWindowedKey = Windowed<WindowedKey>;

using AnyStream = std::variant<Stream<Json>, Stream<WindowedKey>, Stream<TwiceWindowedKey>>;
using AnyTable = std::variant<Table<Json>, Table<WindowedKey>, Table<TwiceWindowedKey>>;

using GlobalTable = GlobalKTable<Json, Json>;

// What a node gives its readers.
struct Output {
  // Nothing, for a sink.
  std::variant<std::monostate, AnyStream, AnyTable, GlobalTable> records;
  // Of the key's windows, innermost first.
  std::vector<Duration> window_sizes;
  // An expression made the key, so it has no serde yet.
  bool has_new_key = false;
  // While a node is being added: what the node that it names in `with` gives.
  const Output* partner = nullptr;

  // These throw TopologyError if the records are of the other kind.
  const AnyStream& stream() const;
  const AnyTable& table() const;

  bool is_table() const { return std::holds_alternative<AnyTable>(records); }

  template <class K>
  Output with(Stream<K> next) const {
    return {AnyStream(std::move(next)), window_sizes, has_new_key};
  }
  template <class K>
  Output with(Table<K> next) const {
    return {AnyTable(std::move(next)), window_sizes, has_new_key};
  }
};

// Makes one node's DSL calls. A node is read once, but added for each start of an instance.
using AddNode = std::function<Output(StreamsBuilder& builder, const Output& input)>;

using DeclaredTopics = std::map<std::string, records::ScenarioTopic>;

AddNode read_stream(const document::Field& node, const DeclaredTopics& topics);
AddNode read_filter(const document::Field& node, const DeclaredTopics& topics);
AddNode read_map_values(const document::Field& node, const DeclaredTopics& topics);
AddNode read_select_key(const document::Field& node, const DeclaredTopics& topics);
AddNode read_map(const document::Field& node, const DeclaredTopics& topics);
AddNode read_flat_map_values(const document::Field& node, const DeclaredTopics& topics);
AddNode read_to_stream(const document::Field& node, const DeclaredTopics& topics);
AddNode read_to(const document::Field& node, const DeclaredTopics& topics);

AddNode read_table(const document::Field& node, const DeclaredTopics& topics);
AddNode read_global_table(const document::Field& node, const DeclaredTopics& topics);
AddNode read_repartition(const document::Field& node, const DeclaredTopics& topics);
AddNode read_to_table(const document::Field& node, const DeclaredTopics& topics);
AddNode read_merge(const document::Field& node, const DeclaredTopics& topics);
AddNode read_join(const document::Field& node, const DeclaredTopics& topics);
AddNode read_aggregate(const document::Field& node, const DeclaredTopics& topics);
AddNode read_suppress(const document::Field& node, const DeclaredTopics& topics);

// What "$key" means: the key without its windows.
inline const Json& inner_key(const Json& key) { return key; }
const Json& inner_key(Json&& key) = delete;
template <class K>
const Json& inner_key(const Windowed<K>& key) {
  return inner_key(key.key);
}

// An expression as a DSL function for any of the key types.
struct Evaluate {
  Expression expression;

  template <class K>
  Json operator()(const K& key, const Json& value) const {
    return expression(inner_key(key), value);
  }
};

struct TopicSerdes {
  std::string topic;
  Serde<Json> key;
  Serde<Json> value;
};

TopicSerdes read_topic(const document::Field& name, const DeclaredTopics& topics);

template <class K>
inline constexpr bool is_windowed = false;
template <class K>
inline constexpr bool is_windowed<Windowed<K>> = true;

template <class K>
Serde<K> in_windows(const Serde<Json>& inner, std::span<const Duration> sizes) {
  if constexpr (is_windowed<K>) {
    return windowed_serde(in_windows<decltype(K::key)>(inner, sizes.first(sizes.size() - 1)),
                          sizes.back());
  } else {
    return inner;
  }
}

// `sizes` are those of the key's windows.
template <class K>
void write(const Stream<K>& stream, const TopicSerdes& to, std::span<const Duration> sizes) {
  stream.to(to.topic, {.key_serde = in_windows<K>(to.key, sizes), .value_serde = to.value});
}

// Empty if the node names no store.
std::string read_store_name(const document::Field& node);

// The serde for a key that an expression made; otherwise none, since the key came with one.
template <class K>
Serde<K> new_key_serde(const Output& records) {
  if constexpr (!is_windowed<K>) {
    if (records.has_new_key) return key_serde_for(Encoding::string);
  }
  return {};
}

// An expression whose result is used as a key.
Evaluate read_key_expression(const document::Field& source);

}  // namespace weir::inlined
