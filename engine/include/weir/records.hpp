// Whole records, and the functions that decide their time, topic and partition.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "weir/functions.hpp"

namespace weir {

// A view that lasts only for the call that it is passed to.
template <class K, class V>
struct StreamRecord {
  const K& key;
  const V& value;
  Timestamp timestamp = 0;
  std::span<const Header> headers;
  // The position of the input record that caused this one. Empty and -1 if the cause was a
  // punctuation, a timer or an advance of stream time.
  std::string_view topic;
  std::int32_t partition = -1;
  std::int64_t offset = -1;
};

namespace detail {

template <class K, class V, class F>
auto with_record(const AnyRecord& any, const F& function) {
  const K& key = Nullability<K>::restore(any.key, Part::key);
  const V& value = Nullability<V>::restore(any.value, Part::value);
  return function(StreamRecord<K, V>{key, value, any.timestamp, any.headers, any.topic,
                                     any.partition, any.offset});
}

template <class F, class K, class V>
concept ExtractsTime =
    (RecordFunction<F, K, V> && std::integral<ResultOf<F, K, V>>) ||
    (!RecordFunction<F, K, V> &&
     (std::is_invocable_r_v<Timestamp, const F&, const StreamRecord<K, V>&, Timestamp> ||
      std::is_invocable_r_v<Timestamp, const F&, const StreamRecord<K, V>&>));

template <class T>
concept PartitionChoice =
    std::integral<std::decay_t<T>> || std::convertible_to<T, std::vector<std::int32_t>>;

template <class F, class K, class V>
concept ChoosesPartitions =
    PartitionChoice<std::invoke_result_t<const F&, const K&, std::int32_t>> ||
    PartitionChoice<std::invoke_result_t<const F&, const K&, const V&, std::int32_t>>;

}  // namespace detail

// Gives a record its time. A record whose time is negative is dropped and counted. The result must
// depend on the arguments alone.
template <class K, class V>
class TimestampExtractor {
 public:
  // Uses the record's own timestamp. If that is negative, the application stops.
  TimestampExtractor() = default;

  // A null value that V cannot hold, such as a table's delete, keeps the record's own timestamp.
  template <RecordFunction<K, V> F>
    requires std::integral<detail::ResultOf<F, K, V>>
  TimestampExtractor(F extract)
      : inner_([extract = std::move(extract)](const detail::AnyRecord& record, Timestamp) {
          if (record.value == nullptr && !detail::CanBeNull<V>) return record.timestamp;
          return static_cast<Timestamp>(detail::call<K, V>(extract, record.key, record.value));
        }) {}

  // Also gets the latest time so far in the record's partition, or -1.
  template <class F>
    requires(!RecordFunction<F, K, V> &&
             std::is_invocable_r_v<Timestamp, const F&, const StreamRecord<K, V>&, Timestamp>)
  TimestampExtractor(F extract)
      : inner_([extract = std::move(extract)](const detail::AnyRecord& any, Timestamp so_far) {
          if (any.value == nullptr && !detail::CanBeNull<V>) return any.timestamp;
          return detail::with_record<K, V>(any, [&](const StreamRecord<K, V>& record) {
            return static_cast<Timestamp>(extract(record, so_far));
          });
        }) {}

  template <class F>
    requires(!RecordFunction<F, K, V> &&
             std::is_invocable_r_v<Timestamp, const F&, const StreamRecord<K, V>&>)
  TimestampExtractor(F extract)
      : TimestampExtractor([extract = std::move(extract)](const StreamRecord<K, V>& record,
                                                          Timestamp) { return extract(record); }) {}

  template <detail::FunctionLike F>
    requires(!detail::ExtractsTime<F, K, V>)
  TimestampExtractor(F /*extract*/) {
    detail::WrongTimestampExtractor<F>();
  }

 private:
  friend struct detail::Access;

  detail::ExtractTime inner_;
};

// Chooses a record's partition: a function of (key, count) or (key, value, count). It returns one
// partition, or a std::vector<std::int32_t> of any number of them; with none the record is dropped
// and counted.
template <class K, class V>
class Partitioner {
 public:
  // Uses Java's default partitioner: see partition_for().
  Partitioner() = default;

  template <detail::ChoosesPartitions<K, V> F>
  Partitioner(F choose)
      : inner_([choose = std::move(choose)](const void* erased_key, const void* erased_value,
                                            std::int32_t count, std::vector<std::int32_t>& out) {
          const K& key = detail::Nullability<K>::restore(erased_key, detail::Part::key);
          if constexpr (std::invocable<const F&, const K&, std::int32_t>) {
            append(choose(key, count), out);
          } else {
            append(choose(key, detail::Nullability<V>::restore(erased_value, detail::Part::value),
                          count),
                   out);
          }
        }) {}

  template <detail::FunctionLike F>
    requires(!detail::ChoosesPartitions<F, K, V>)
  Partitioner(F /*choose*/) {
    detail::WrongPartitioner<F>();
  }

 private:
  friend struct detail::Access;

  static void append(std::integral auto partition, std::vector<std::int32_t>& out) {
    out.push_back(std::in_range<std::int32_t>(partition) ? static_cast<std::int32_t>(partition)
                                                         : -1);
  }
  static void append(const std::vector<std::int32_t>& partitions, std::vector<std::int32_t>& out) {
    out.insert(out.end(), partitions.begin(), partitions.end());
  }

  detail::ChoosePartitions inner_;
};

// Takes (key, value), (value) or a StreamRecord, and returns the name of a topic.
template <class F, class K, class V>
concept TopicChooser =
    (RecordFunction<F, K, V> && std::constructible_from<std::string, detail::ResultOf<F, K, V>>) ||
    std::constructible_from<std::string, std::invoke_result_t<const F&, const StreamRecord<K, V>&>>;

namespace detail {

template <class K, class V, class F>
ChooseTopic erase_topic_chooser(F choose) {
  return [choose = std::move(choose)](const AnyRecord& record) {
    if constexpr (RecordFunction<F, K, V>) {
      return std::string(call<K, V>(choose, record.key, record.value));
    } else {
      return with_record<K, V>(
          record, [&](const StreamRecord<K, V>& typed) { return std::string(choose(typed)); });
    }
  };
}

}  // namespace detail

}  // namespace weir
