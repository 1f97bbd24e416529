// Several grouped streams that add to one aggregate, each with an aggregator of its own:
//
//   clicks.cogroup<Visit>(add_click).cogroup(orders, add_order).aggregate([] { return Visit(); })
//
// They must have equal numbers of partitions. Nulls are treated as in weir/grouped.hpp.
#pragma once

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "weir/grouped.hpp"

namespace weir {

namespace detail {

template <class K, class A>
class Cogroup {
 public:
  template <class V, class F>
  void add(const Flow& grouped, F aggregator) {
    inputs_.push_back([grouped, aggregator = std::move(aggregator)](const Start& start) {
      return CogroupInput{grouped, erase_aggregator<K, V, A>(start, aggregator)};
    });
  }

  template <class TableKey>
  KTable<TableKey, Plain<A>> aggregate(const std::function<A()>& initializer,
                                       const Materialized<K, A>& as,
                                       const std::optional<TimeWindows>& windows,
                                       Compute merger = {}) const {
    std::vector<CogroupInput> inputs;
    inputs.reserve(inputs_.size());
    for (const auto& input : inputs_) inputs.push_back(input(initializer));
    Aggregation aggregation =
        aggregation_into<TableKey>(as, inputs.front().grouped.key, default_codec<A>(), windows);
    aggregation.merger = std::move(merger);
    return KTable<TableKey, Plain<A>>(add_cogroup(inputs, aggregation));
  }

 private:
  using Start = std::function<A()>;

  std::vector<std::function<CogroupInput(const Start&)>> inputs_;
};

}  // namespace detail

template <class K, class A>
class TimeWindowedCogroupedKStream {
 public:
  KTable<Windowed<K>, detail::Plain<A>> aggregate(const std::function<A()>& initializer,
                                                  const Materialized<K, A>& as = {}) const {
    return inputs_.template aggregate<Windowed<K>>(initializer, as, windows_);
  }

  // For Weir's own use.
  TimeWindowedCogroupedKStream(detail::Cogroup<K, A> inputs, const TimeWindows& windows)
      : inputs_(std::move(inputs)), windows_(windows) {}

 private:
  detail::Cogroup<K, A> inputs_;
  TimeWindows windows_;
};

template <class K, class A>
class SessionWindowedCogroupedKStream {
 public:
  // `merger` takes the key and the results of an earlier and a later session.
  template <Aggregator<K, A, A> M>
  KTable<Windowed<K>, detail::Plain<A>> aggregate(const std::function<A()>& initializer, M merger,
                                                  const Materialized<K, A>& as = {}) const {
    return inputs_.template aggregate<Windowed<K>>(
        initializer, as, windows_, detail::erase_merger<K, A>(initializer, std::move(merger)));
  }

  // For Weir's own use.
  SessionWindowedCogroupedKStream(detail::Cogroup<K, A> inputs, const SessionWindows& sessions)
      : inputs_(std::move(inputs)), windows_(sessions.windows()) {}

 private:
  detail::Cogroup<K, A> inputs_;
  TimeWindows windows_;
};

template <class K, class A>
class CogroupedKStream {
 public:
  template <class V, Aggregator<K, V, A> F>
  [[nodiscard]] CogroupedKStream cogroup(const KGroupedStream<K, V>& other, F aggregator) const {
    CogroupedKStream more = *this;
    more.inputs_.template add<V>(other.flow(), std::move(aggregator));
    return more;
  }

  KTable<K, detail::Plain<A>> aggregate(const std::function<A()>& initializer,
                                        const Materialized<K, A>& as = {}) const {
    return inputs_.template aggregate<K>(initializer, as, std::nullopt);
  }

  TimeWindowedCogroupedKStream<K, A> windowed_by(const TimeWindows& windows) const {
    return {inputs_, windows};
  }
  SessionWindowedCogroupedKStream<K, A> windowed_by(const SessionWindows& sessions) const {
    return {inputs_, sessions};
  }

 private:
  template <class, class>
  friend class KGroupedStream;
  CogroupedKStream() = default;

  detail::Cogroup<K, A> inputs_;
};

}  // namespace weir
