// The concepts for the functions that the DSL takes.
//
// A function is shared by all tasks, so it must be callable as const. What it keeps between calls
// is not part of any commit: keep state in a store.
#pragma once

#include <concepts>
#include <ranges>
#include <type_traits>

#include "weir/detail/erased.hpp"
#include "weir/detail/narrowing.hpp"
#include "weir/detail/wrong_function.hpp"

namespace weir {

namespace detail {

template <class F, class K, class V>
concept TakesKey = std::invocable<const F&, const K&, const V&>;

template <class F, class K, class V>
using ResultOf = std::decay_t<
    typename std::conditional_t<TakesKey<F, K, V>, std::invoke_result<const F&, const K&, const V&>,
                                std::invoke_result<const F&, const V&>>::type>;

// A function of the value alone never meets a null key. The result is a copy, since a reference
// could point into a temporary std::optional.
template <class K, class V, class F>
ResultOf<F, K, V> call(const F& function, const void* erased_key, const void* erased_value) {
  const V& value = Nullability<V>::restore(erased_value, Part::value);
  if constexpr (TakesKey<F, K, V>) {
    const K& key = Nullability<K>::restore(erased_key, Part::key);
    return std::invoke(function, key, value);
  } else {
    return std::invoke(function, value);
  }
}

}  // namespace detail

// Takes (const K&, const V&) or just (const V&), and returns something.
template <class F, class K, class V>
concept RecordFunction = std::copy_constructible<F> &&
                         (detail::TakesKey<F, K, V> || std::invocable<const F&, const V&>) &&
                         !std::is_void_v<detail::ResultOf<F, K, V>>;

template <class F, class K, class V>
concept RecordPredicate =
    RecordFunction<F, K, V> && std::convertible_to<detail::ResultOf<F, K, V>, bool>;

// Returns a std::pair of the new key and value.
template <class F, class K, class V>
concept PairFunction = RecordFunction<F, K, V> && requires {
  typename detail::ResultOf<F, K, V>::first_type;
  typename detail::ResultOf<F, K, V>::second_type;
};

template <class F, class K, class V>
concept RangeFunction =
    RecordFunction<F, K, V> && std::ranges::input_range<detail::ResultOf<F, K, V>>;

// Returns a key of another table, or a std::optional of one.
template <class F, class K, class V, class Key>
concept KeySelector =
    RecordFunction<F, K, V> && std::convertible_to<detail::Plain<detail::ResultOf<F, K, V>>, Key>;

// Takes (const K&, const V&), and is called for its effect.
template <class F, class K, class V>
concept RecordAction = std::copy_constructible<F> && detail::TakesKey<F, K, V>;

// Returns a range of std::pairs of key and value.
template <class F, class K, class V>
concept PairRangeFunction = RangeFunction<F, K, V> && requires {
  typename std::ranges::range_value_t<detail::ResultOf<F, K, V>>::first_type;
};

namespace detail {

template <class F, class L, class R>
concept TakesSides = std::invocable<const F&, const L&, const R&>;

template <class F, class K, class L, class R>
using JoinResult = std::decay_t<typename std::conditional_t<
    TakesSides<F, L, R>, std::invoke_result<const F&, const L&, const R&>,
    std::invoke_result<const F&, const K&, const L&, const R&>>::type>;

template <class K, class L, class R, class F>
Join erase_joiner(F joiner) {
  return [joiner = std::move(joiner)]([[maybe_unused]] const void* key, const void* erased_left,
                                      const void* erased_right, Slot& slot) {
    const L& left = Nullability<L>::restore(erased_left, Part::value);
    const R& right = Nullability<R>::restore(erased_right, Part::value);
    auto& result = TypedSlot<Plain<JoinResult<F, K, L, R>>>::in(slot);
    if constexpr (TakesSides<F, L, R>) {
      result = std::invoke(joiner, left, right);
    } else {
      result = std::invoke(joiner, Nullability<K>::restore(key, Part::key), left, right);
    }
  };
}

}  // namespace detail

// Takes the values of both sides, optionally after the key, and returns the joined value. A side
// that may be missing comes as a std::optional, or as a null nlohmann::json.
template <class F, class K, class L, class R>
concept Joiner =
    std::copy_constructible<F> &&
    (detail::TakesSides<F, L, R> || std::invocable<const F&, const K&, const L&, const R&>) &&
    !std::is_void_v<detail::JoinResult<F, K, L, R>>;

// Takes the result so far and a value, and returns the next result.
template <class F, class V>
concept Reducer = std::copy_constructible<F> && std::is_invocable_r_v<V, const F&, V, const V&>;

// Takes nothing, and returns the aggregate of no records.
template <class F>
concept Initializer = std::copy_constructible<F> && std::invocable<const F&> &&
                      !std::is_void_v<std::invoke_result_t<const F&>>;

// Takes the key, the value and the aggregate so far, and returns the next aggregate.
template <class F, class K, class V, class A>
concept Aggregator =
    std::copy_constructible<F> && std::is_invocable_r_v<A, const F&, const K&, const V&, A>;

namespace detail {

// For a join by a key that `S` selects: names the first of its two functions that is wrong.
template <bool selector_fits, class S, template <class> class Wrong, class F>
using WrongSelectorOr = std::conditional_t<selector_fits, Wrong<F>, WrongForeignKey<S>>;

template <class I>
using Initial = std::decay_t<std::invoke_result_t<const I&>>;

template <class I, class F, class K, class V>
concept Folds = Initializer<I> && Aggregator<F, K, V, Initial<I>>;

// Names the first that is wrong of an initializer, an aggregator and the function after them.
template <class K, class V, class I, class F, class Last = void>
auto wrong_aggregation() {
  if constexpr (!Initializer<I>) {
    return WrongInitializer<I>();
  } else if constexpr (!Folds<I, F, K, V>) {
    return WrongAggregator<F>();
  } else {
    return Last();
  }
}

template <class K, class V, class Result, class F>
Compute erase_mapper(F mapper) {
  return [mapper = std::move(mapper)](const void* key, const void* value, Slot& slot) {
    TypedSlot<Result>::in(slot) = call<K, V>(mapper, key, value);
  };
}

template <class V, class F>
Compute erase_reducer(F reducer) {
  static_assert(!ReducerNarrowsResult<F, V>,
                "This reducer returns a wider type than the values have, so each result would be "
                "cut. Widen the values with map_values() first, or use aggregate(). If the cut is "
                "meant, give the reducer the values' type as its return type.");
  static_assert(!ReducerNarrowsArgument<F, V>,
                "A parameter of this reducer is narrower than the values, so they would be cut on "
                "the way in. Declare both parameters with the values' type, or as auto.");
  return [reducer = std::move(reducer)](const void* /*key*/, const void* value, Slot& slot) {
    auto& result = TypedSlot<Plain<V>>::in(slot);
    const V& next = Nullability<V>::restore(value, Part::value);
    result = slot.get() ? V(reducer(V(std::move(*result)), next)) : next;
  };
}

// For an aggregator, an adder, a subtractor or, with V = A, a merger.
template <class F, class K, class V, class A>
constexpr void refuse_narrowing() {
  static_assert(
      !AggregatorNarrowsResult<F, K, V, A>,
      "The aggregate has the type that the initializer returns (or that cogroup<A> names), "
      "and this function returns a wider one, so each result would be cut. Write the "
      "wider type in the initializer: [] { return 0.0; } or [] { return std::int64_t{0}; }. "
      "If the cut is meant, give the function the aggregate's type as its return type.");
  static_assert(
      !AggregatorNarrowsAggregate<F, K, V, A>,
      "This function's parameter for the aggregate cannot hold all that the initializer's "
      "type can. Give both the same type, or declare the parameter as auto.");
  static_assert(
      !AggregatorNarrowsValue<F, K, V, A>,
      "This function's parameter for the value is narrower than the values, so they would "
      "be cut on the way in. Declare it with the values' type, or as auto.");
}

template <class K, class V, class A, class I, class F>
Compute erase_aggregator(I initializer, F aggregator) {
  refuse_narrowing<F, K, V, A>();
  return [initializer = std::move(initializer), aggregator = std::move(aggregator)](
             const void* key, const void* value, Slot& slot) {
    auto& result = TypedSlot<Plain<A>>::in(slot);
    const V& next = Nullability<V>::restore(value, Part::value);
    // NOLINTNEXTLINE(bugprone-optional-value-conversion): A need not be an optional
    A so_far = slot.get() ? A(std::move(*result)) : initializer();
    result = A(aggregator(Nullability<K>::restore(key, Part::key), next, std::move(so_far)));
  };
}

}  // namespace detail

}  // namespace weir
