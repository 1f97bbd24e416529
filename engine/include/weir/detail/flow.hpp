// The compiled half of the DSL. Each function adds nodes to the graph, and may throw TopologyError.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "weir/detail/erased.hpp"
#include "weir/options.hpp"
#include "weir/windows.hpp"

namespace weir::detail {

class GraphBuilder;

// A place in the graph, and what is known of the records that leave it.
struct Flow {
  std::shared_ptr<GraphBuilder> builder;
  std::size_t node = 0;
  // Null where the type has no serde yet.
  CodecPtr key;
  CodecPtr value;
  // The key may have changed since the records were partitioned.
  bool rekeyed = false;
  // Set on a table with windowed keys.
  std::optional<TimeWindows> windows;
  // From Grouped::name.
  std::string group_name;
};

enum class Verb : std::uint8_t {
  filter,
  map,
  map_values,
  flat_map,
  flat_map_values,
  select_key,
  peek,
  for_each
};

enum class JoinType : std::uint8_t { inner, left, outer };

// Where a table keeps its rows, if it is named or turns out to need to.
struct TableStore {
  std::string store;
  std::string name;
};

struct Aggregation {
  enum class Kind : std::uint8_t { aggregate, reduce };

  Kind kind = Kind::aggregate;
  Compute aggregator;
  // Only for a grouped table.
  Compute subtractor;
  // Only for sessions. Its value is another session's result.
  Compute merger;
  std::string store;
  std::string name;
  CodecPtr key;
  CodecPtr result;
  std::optional<TimeWindows> windows;
  // The codec of the table's key: `key`, or the windowed one made from it.
  CodecPtr table_key;
};

Flow add_source(const std::shared_ptr<GraphBuilder>& builder, const std::string& topic,
                CodecPtr key, CodecPtr value, const std::string& name);
// The result keeps the codecs of `from`; the caller replaces those of the types that changed.
Flow add_transform(const Flow& from, Verb verb, Transform transform, const std::string& name);
void add_sink(const Flow& from, const std::string& topic, const std::string& name);

Flow add_merge(const Flow& first, const Flow& second, const std::string& name);
Flow add_repartition(const Flow& from, std::optional<std::int32_t> partitions,
                     const std::string& name);
Flow add_split(const Flow& from, const std::string& name);
// An empty predicate makes the default branch.
Flow add_branch(const Flow& split, Predicate predicate, const std::string& name);

Flow add_table_source(const std::shared_ptr<GraphBuilder>& builder, const std::string& topic,
                      CodecPtr key, CodecPtr value, const std::string& name, const TableStore& as);
Flow add_to_table(const Flow& from, const TableStore& as);
// `selector` emits the new key and value, which the codecs are for.
Flow add_table_grouping(const Flow& from, Transform selector, CodecPtr key, CodecPtr value,
                        const std::string& name);
Flow add_table_aggregation(const Flow& grouped, const Aggregation& aggregation);
Flow add_aggregation(const Flow& from, const Aggregation& aggregation);
Flow add_table_filter(const Flow& from, Predicate predicate, const std::string& name);
Flow add_table_map(const Flow& from, Compute mapper, MakeSlot make_slot, const std::string& name);
Flow add_suppress(const Flow& from, const Suppressed& how);
Flow add_to_stream(const Flow& from, const std::string& name);

// `result` is the codec of the joined values.
Flow add_stream_table_join(const Flow& stream, const Flow& table, JoinType type, Join joiner,
                           MakeSlot make_slot, CodecPtr result, const std::string& name);
Flow add_stream_join(const Flow& left, const Flow& right, JoinType type, const Join& joiner,
                     MakeSlot make_slot, CodecPtr result, const JoinWindows& windows,
                     const TableStore& as);
Flow add_table_join(const Flow& left, const Flow& right, JoinType type, const Join& joiner,
                    MakeSlot make_slot, CodecPtr result, const TableStore& as);

template <class T>
CodecPtr default_codec() {
  if constexpr (HasDefaultSerde<Plain<T>>) {
    return default_serde<Plain<T>>().codec();
  } else {
    return nullptr;
  }
}

template <class T>
CodecPtr codec_or(const Serde<T>& given, const CodecPtr& fallback) {
  return given ? given.codec() : fallback;
}

}  // namespace weir::detail
