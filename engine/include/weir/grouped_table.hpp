#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "weir/detail/flow.hpp"
#include "weir/functions.hpp"

namespace weir {

template <class K, class V>
class KTable;

// A table's rows, grouped by a new key. When a row changes, its old value is subtracted from its
// old group, and then its new value is added to its new one. A group that loses all its rows stays.
template <class K, class V>
class KGroupedTable {
 public:
  KTable<K, std::int64_t> count(const Materialized<K, std::int64_t>& as = {}) const {
    return aggregate([] { return std::int64_t{0}; },
                     [](const K&, const V&, std::int64_t count) { return count + 1; },
                     [](const K&, const V&, std::int64_t count) { return count - 1; }, as);
  }
  KTable<K, std::int64_t> count(const char* store) const { return count({.store = store}); }

  template <Reducer<V> Add, Reducer<V> Subtract>
  KTable<K, V> reduce(Add adder, Subtract subtractor, const Materialized<K, V>& as = {}) const {
    return add(detail::Aggregation::Kind::reduce, as, flow_.value,
               detail::erase_reducer<V>(std::move(adder)),
               detail::erase_reducer<V>(std::move(subtractor)));
  }

  template <Initializer I, class Add, class Subtract,
            class A = std::decay_t<std::invoke_result_t<const I&>>>
    requires Aggregator<Add, K, V, A> && Aggregator<Subtract, K, V, A>
  KTable<K, detail::Plain<A>> aggregate(
      const I& initializer, Add adder, Subtract subtractor,
      const std::type_identity_t<Materialized<K, A>>& as = {}) const {
    return add(detail::Aggregation::Kind::aggregate, as, detail::default_codec<A>(),
               detail::erase_aggregator<K, V, A>(initializer, std::move(adder)),
               detail::erase_aggregator<K, V, A>(initializer, std::move(subtractor)));
  }

  // For Weir's own use.
  explicit KGroupedTable(detail::Flow flow) : flow_(std::move(flow)) {}

 private:
  template <class A>
  KTable<K, detail::Plain<A>> add(detail::Aggregation::Kind kind, const Materialized<K, A>& as,
                                  const detail::CodecPtr& result, const detail::Compute& adder,
                                  const detail::Compute& subtractor) const {
    const detail::CodecPtr key = detail::codec_or(as.key_serde, flow_.key);
    return KTable<K, detail::Plain<A>>(
        detail::add_table_aggregation(flow_, {.kind = kind,
                                              .aggregator = adder,
                                              .subtractor = subtractor,
                                              .as = detail::table_store(as),
                                              .key = key,
                                              .result = detail::codec_or(as.value_serde, result),
                                              .table_key = key}));
  }

  detail::Flow flow_;
};

}  // namespace weir
