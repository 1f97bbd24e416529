#pragma once

#include <string>
#include <type_traits>
#include <utility>

#include "weir/detail/flow.hpp"
#include "weir/functions.hpp"
#include "weir/grouped_table.hpp"

namespace weir {

template <class K, class V>
class KStream;

template <class K>
inline constexpr bool is_windowed = false;
template <class K>
inline constexpr bool is_windowed<Windowed<K>> = true;

// The latest value of each key. A null value deletes its key; functions are never called for one.
template <class K, class V>
class KTable {
  template <class F>
  using Result = detail::Plain<detail::ResultOf<F, K, V>>;

 public:
  // A row that is rejected becomes a delete.
  template <RecordPredicate<K, V> F>
  KTable filter(F predicate, const std::string& name = {}) const {
    return KTable(detail::add_table_filter(
        flow_,
        [predicate = std::move(predicate)](const void* key, const void* value) -> bool {
          return detail::call<K, V>(predicate, key, value);
        },
        name));
  }

  // A null result deletes the row. `serde` is needed only by a type with no default, and only if
  // the result is stored or written.
  template <RecordFunction<K, V> F>
  KTable<K, Result<F>> map_values(F mapper, const std::string& name = {},
                                  const Serde<Result<F>>& serde = {}) const {
    using R = Result<F>;
    detail::Flow flow = detail::add_table_map(
        flow_,
        [mapper = std::move(mapper)](const void* key, const void* value, detail::Slot& slot) {
          detail::TypedSlot<R>::in(slot) = detail::call<K, V>(mapper, key, value);
        },
        &detail::TypedSlot<R>::make, name);
    flow.value = detail::codec_or(serde, detail::default_codec<R>());
    return KTable<K, R>(std::move(flow));
  }

  KTable suppress(const Suppressed& how) const { return KTable(detail::add_suppress(flow_, how)); }

  // `selector` returns a std::pair of the key to group by and the value to aggregate. A row for
  // which either is null is left out.
  template <PairFunction<K, V> F, class Pair = Result<F>,
            class NewKey = std::decay_t<typename Pair::first_type>,
            class NewValue = std::decay_t<typename Pair::second_type>>
  KGroupedTable<detail::Plain<NewKey>, detail::Plain<NewValue>> group_by(
      F selector, const std::type_identity_t<Grouped<NewKey, NewValue>>& with = {}) const {
    return KGroupedTable<detail::Plain<NewKey>, detail::Plain<NewValue>>(detail::add_table_grouping(
        flow_,
        [selector = std::move(selector)](const void* key, const void* value, detail::Emit& emit) {
          const Pair selected = detail::call<K, V>(selector, key, value);
          emit(detail::erase<NewKey>(selected.first), detail::erase<NewValue>(selected.second));
        },
        detail::codec_or(with.key_serde, detail::default_codec<NewKey>()),
        detail::codec_or(with.value_serde, detail::default_codec<NewValue>()), with.name));
  }

  // Joins rows with equal keys; an update on either side updates the result, which is stored only
  // if `as` names a store. Both tables must have the same number of partitions.
  template <class R, Joiner<V, R> F>
  auto join(const KTable<K, R>& right, F joiner,
            const Materialized<K, detail::JoinResult<F, V, R>>& as = {}) const {
    return join_as<V, R>(detail::JoinType::inner, right.flow(), std::move(joiner), as);
  }
  template <class R, Joiner<V, detail::OrNull<R>> F>
  auto left_join(
      const KTable<K, R>& right, F joiner,
      const Materialized<K, detail::JoinResult<F, V, detail::OrNull<R>>>& as = {}) const {
    return join_as<V, detail::OrNull<R>>(detail::JoinType::left, right.flow(), std::move(joiner),
                                         as);
  }
  template <class R, Joiner<detail::OrNull<V>, detail::OrNull<R>> F>
  auto outer_join(
      const KTable<K, R>& right, F joiner,
      const Materialized<K, detail::JoinResult<F, detail::OrNull<V>, detail::OrNull<R>>>& as = {})
      const {
    return join_as<detail::OrNull<V>, detail::OrNull<R>>(detail::JoinType::outer, right.flow(),
                                                         std::move(joiner), as);
  }

  // Each update as a record. A delete has a null value: see KStream::with_null_values().
  KStream<K, V> to_stream(const std::string& name = {}) const {
    return KStream<K, V>(detail::add_to_stream(flow_, name));
  }

  // For Weir's own use.
  explicit KTable(detail::Flow flow) : flow_(std::move(flow)) {}
  const detail::Flow& flow() const { return flow_; }

 private:
  template <class L, class R, class F, class Joined>
  KTable<K, detail::Plain<Joined>> join_as(detail::JoinType type, const detail::Flow& right,
                                           F joiner, const Materialized<K, Joined>& as) const {
    detail::Flow left = flow_;
    left.key = detail::codec_or(as.key_serde, left.key);
    return KTable<K, detail::Plain<Joined>>(detail::add_table_join(
        left, right, type, detail::erase_joiner<L, R>(std::move(joiner)),
        &detail::TypedSlot<detail::Plain<Joined>>::make,
        detail::codec_or(as.value_serde, detail::default_codec<Joined>()), {as.store, as.name}));
  }

  detail::Flow flow_;
};

}  // namespace weir
