#pragma once

#include <string>
#include <utility>

#include "weir/detail/flow.hpp"
#include "weir/functions.hpp"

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

  KTable suppress(const Suppressed& how) const
    requires is_windowed<K>
  {
    return KTable(detail::add_suppress(flow_, how));
  }

  // Each update as a record. A delete has a null value: see KStream::with_null_values().
  KStream<K, V> to_stream(const std::string& name = {}) const {
    return KStream<K, V>(detail::add_to_stream(flow_, name));
  }

  // For Weir's own use.
  explicit KTable(detail::Flow flow) : flow_(std::move(flow)) {}

 private:
  detail::Flow flow_;
};

}  // namespace weir
