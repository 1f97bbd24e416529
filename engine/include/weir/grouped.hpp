// Streams grouped by key, and their aggregations.
//
// Records with a null key are dropped and counted. So are those with a null value, except in a
// window, where they reach the aggregator. An aggregator that returns null deletes the row.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "weir/detail/flow.hpp"
#include "weir/functions.hpp"
#include "weir/ktable.hpp"

namespace weir {

namespace detail {

// The three aggregations, for results keyed by TableKey: K itself, or Windowed<K>.
template <class K, class V, class TableKey>
class Aggregations {
 public:
  KTable<TableKey, std::int64_t> count(const Materialized<K, std::int64_t>& as = {}) const {
    return add(
        Aggregation::Kind::aggregate, as, default_codec<std::int64_t>(),
        [](const void* /*key*/, const void* /*value*/, Slot& slot) {
          auto& count = TypedSlot<std::int64_t>::in(slot);
          count = count.value_or(0) + 1;
        },
        erase_reducer<std::int64_t>(std::plus<>()));
  }
  KTable<TableKey, std::int64_t> count(const char* store) const { return count({.store = store}); }

  // A key's first value is its first result.
  template <Reducer<V> F>
  KTable<TableKey, Plain<V>> reduce(F reducer, const Materialized<K, V>& as = {}) const {
    const Compute reduce = erase_reducer<V>(std::move(reducer));
    return add(Aggregation::Kind::reduce, as, flow_.value, reduce, reduce);
  }
  template <Reducer<V> F>
  KTable<TableKey, Plain<V>> reduce(F reducer, const char* store) const {
    return reduce(std::move(reducer), {.store = store});
  }

  template <Initializer I, class F, class A = std::decay_t<std::invoke_result_t<const I&>>>
    requires Aggregator<F, K, V, A>
  KTable<TableKey, Plain<A>> aggregate(
      I initializer, F aggregator, const std::type_identity_t<Materialized<K, A>>& as = {}) const {
    return add(Aggregation::Kind::aggregate, as, default_codec<A>(),
               erase_aggregator<K, V, A>(std::move(initializer), std::move(aggregator)));
  }
  template <Initializer I, class F, class A = std::decay_t<std::invoke_result_t<const I&>>>
    requires Aggregator<F, K, V, A>
  KTable<TableKey, Plain<A>> aggregate(I initializer, F aggregator, const char* store) const {
    return aggregate(std::move(initializer), std::move(aggregator), {.store = store});
  }

 protected:
  Aggregations(Flow flow, std::optional<TimeWindows> windows)
      : flow_(std::move(flow)), windows_(windows) {}

  const Flow& flow() const { return flow_; }

  template <class A>
  KTable<TableKey, Plain<A>> add(Aggregation::Kind kind, const Materialized<K, A>& as,
                                 const CodecPtr& result, const Compute& aggregator,
                                 const Compute& merger = {}) const {
    const CodecPtr key = codec_or(as.key_serde, flow_.key);
    CodecPtr table_key = key;
    if constexpr (!std::is_same_v<TableKey, K>) {
      if (key && windows_) table_key = windowed_serde(Serde<K>(key), windows_->key_size()).codec();
    }
    return KTable<TableKey, Plain<A>>(
        add_aggregation(flow_, {.kind = kind,
                                .aggregator = aggregator,
                                .merger = merger,
                                .store = as.store,
                                .name = as.name,
                                .key = key,
                                .result = codec_or(as.value_serde, result),
                                .windows = windows_,
                                .table_key = std::move(table_key)}));
  }

 private:
  Flow flow_;
  std::optional<TimeWindows> windows_;
};

}  // namespace detail

// Has count, reduce and aggregate, with one result for each key and window. A record whose window
// has closed is dropped and counted.
template <class K, class V>
class TimeWindowedKStream : public detail::Aggregations<K, V, Windowed<K>> {
 public:
  // For Weir's own use.
  TimeWindowedKStream(detail::Flow flow, const TimeWindows& windows)
      : detail::Aggregations<K, V, Windowed<K>>(std::move(flow), windows) {}
};

// Has count, reduce and aggregate, with one result for each session. When a record joins sessions,
// each of them is deleted, and the merged one takes their place.
template <class K, class V>
class SessionWindowedKStream : public detail::Aggregations<K, V, Windowed<K>> {
 public:
  // `merger` takes the key and the results of an earlier and a later session.
  template <Initializer I, class F, class M, class A = std::decay_t<std::invoke_result_t<const I&>>>
    requires Aggregator<F, K, V, A> && Aggregator<M, K, A, A>
  KTable<Windowed<K>, detail::Plain<A>> aggregate(
      const I& initializer, F aggregator, M merger,
      const std::type_identity_t<Materialized<K, A>>& as = {}) const {
    const auto merge_later = [merger = std::move(merger)](const K& key, const A& later,
                                                          const A& earlier) {
      return A(merger(key, earlier, later));
    };
    return this->add(detail::Aggregation::Kind::aggregate, as, detail::default_codec<A>(),
                     detail::erase_aggregator<K, V, A>(initializer, std::move(aggregator)),
                     detail::erase_aggregator<K, A, A>(initializer, merge_later));
  }

  // For Weir's own use.
  SessionWindowedKStream(detail::Flow flow, const SessionWindows& sessions)
      : detail::Aggregations<K, V, Windowed<K>>(std::move(flow), sessions.windows()) {}
};

// Has count, reduce and aggregate, with one result for each key.
template <class K, class V>
class KGroupedStream : public detail::Aggregations<K, V, K> {
 public:
  TimeWindowedKStream<K, V> windowed_by(const TimeWindows& windows) const {
    return {this->flow(), windows};
  }

  SessionWindowedKStream<K, V> windowed_by(const SessionWindows& sessions) const {
    return {this->flow(), sessions};
  }

  // For Weir's own use.
  explicit KGroupedStream(detail::Flow flow)
      : detail::Aggregations<K, V, K>(std::move(flow), std::nullopt) {}
};

}  // namespace weir
