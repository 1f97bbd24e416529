#pragma once

#include <optional>
#include <ranges>
#include <string>
#include <utility>

#include "weir/detail/flow.hpp"
#include "weir/functions.hpp"
#include "weir/grouped.hpp"

namespace weir {

// A stream of records. Each method adds a node and leaves this stream usable, so it can have
// several readers. `name` names the node.
//
// A key or value that may be null is a std::optional (or nlohmann::json). Nulls pass through every
// operator whatever the types, but one that reaches a function whose parameter cannot hold it stops
// the application, with the record's topic, partition and offset.
template <class K, class V>
class KStream {
  template <class F>
  using Result = detail::ResultOf<F, K, V>;

 public:
  template <RecordPredicate<K, V> F>
  KStream filter(F predicate, const std::string& name = {}) const {
    return KStream(detail::add_transform(
        flow_, detail::Verb::filter,
        [predicate = std::move(predicate)](const void* key, const void* value, detail::Emit& emit) {
          if (detail::call<K, V>(predicate, key, value)) emit(key, value);
        },
        name));
  }

  // Changes the key, so a later aggregation repartitions.
  template <PairFunction<K, V> F>
  auto map(F mapper, const std::string& name = {}) const {
    using R = Result<F>;
    using NewKey = std::decay_t<typename R::first_type>;
    using NewValue = std::decay_t<typename R::second_type>;
    detail::Flow flow = detail::add_transform(
        flow_, detail::Verb::map,
        [mapper = std::move(mapper)](const void* key, const void* value, detail::Emit& emit) {
          const R mapped = detail::call<K, V>(mapper, key, value);
          emit(detail::erase<NewKey>(mapped.first), detail::erase<NewValue>(mapped.second));
        },
        name);
    flow.key = detail::default_codec<NewKey>();
    flow.value = detail::default_codec<NewValue>();
    return KStream<NewKey, NewValue>(std::move(flow));
  }

  template <RecordFunction<K, V> F>
  KStream<K, Result<F>> map_values(F mapper, const std::string& name = {}) const {
    using R = Result<F>;
    return with_values<R>(
        detail::Verb::map_values,
        [mapper = std::move(mapper)](const void* key, const void* value, detail::Emit& emit) {
          emit(key, detail::erase<R>(detail::call<K, V>(mapper, key, value)));
        },
        name);
  }

  // One record for each element of the range that `mapper` returns.
  template <RangeFunction<K, V> F>
  auto flat_map_values(F mapper, const std::string& name = {}) const {
    using R = std::ranges::range_value_t<Result<F>>;
    return with_values<R>(
        detail::Verb::flat_map_values,
        [mapper = std::move(mapper)](const void* key, const void* value, detail::Emit& emit) {
          for (auto&& element : detail::call<K, V>(mapper, key, value)) {
            emit(key, detail::erase<R>(element));
          }
        },
        name);
  }

  // Changes the key, so a later aggregation repartitions.
  template <RecordFunction<K, V> F>
  KStream<Result<F>, V> select_key(F selector, const std::string& name = {}) const {
    using R = Result<F>;
    detail::Flow flow = detail::add_transform(
        flow_, detail::Verb::select_key,
        [selector = std::move(selector)](const void* key, const void* value, detail::Emit& emit) {
          emit(detail::erase<R>(detail::call<K, V>(selector, key, value)), value);
        },
        name);
    flow.key = detail::default_codec<R>();
    return KStream<R, V>(std::move(flow));
  }

  KGroupedStream<detail::Plain<K>, V> group_by_key(const Grouped<K, V>& with = {}) const {
    detail::Flow flow = using_serdes(with.key_serde, with.value_serde);
    flow.group_name = with.name;
    return KGroupedStream<detail::Plain<K>, V>(std::move(flow));
  }

  template <RecordFunction<K, V> F>
  KGroupedStream<detail::Plain<Result<F>>, V> group_by(
      F selector, const Grouped<Result<F>, V>& with = {}) const {
    return select_key(std::move(selector), with.name).group_by_key(with);
  }

  // Writes to `topic`, which must exist. A windowed key is partitioned by its inner key.
  void to(const std::string& topic, const Produced<K, V>& with = {}) const {
    detail::add_sink(using_serdes(with.key_serde, with.value_serde), topic, with.name);
  }

  // The same stream, for functions that want to see null values, such as a table's deletes.
  KStream<K, std::optional<detail::Plain<V>>> with_null_values() const {
    return KStream<K, std::optional<detail::Plain<V>>>(flow_);
  }

  // For Weir's own use.
  explicit KStream(detail::Flow flow) : flow_(std::move(flow)) {}

 private:
  template <class R>
  KStream<K, R> with_values(detail::Verb verb, detail::Transform transform,
                            const std::string& name) const {
    detail::Flow flow = detail::add_transform(flow_, verb, std::move(transform), name);
    flow.value = detail::default_codec<R>();
    return KStream<K, R>(std::move(flow));
  }

  detail::Flow using_serdes(const Serde<detail::Plain<K>>& key,
                            const Serde<detail::Plain<V>>& value) const {
    detail::Flow flow = flow_;
    flow.key = detail::codec_or(key, flow_.key);
    flow.value = detail::codec_or(value, flow_.value);
    return flow;
  }

  detail::Flow flow_;
};

}  // namespace weir
