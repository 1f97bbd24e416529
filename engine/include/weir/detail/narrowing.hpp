// Finds the functions of an aggregation whose types would cut a number without saying so.
#pragma once

#include <chrono>
#include <concepts>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "weir/detail/erased.hpp"

namespace weir::detail {

// The numbers in a T, as a tuple. A part that is no number is there too, to keep the places.
template <class T>
struct PartsOf {
  using type = std::tuple<T>;
};
template <class T>
using Parts = typename PartsOf<std::remove_cvref_t<T>>::type;

template <class T>
struct PartsOf<std::optional<T>> : PartsOf<T> {};
template <class Rep, class Period>
struct PartsOf<std::chrono::duration<Rep, Period>> : PartsOf<Rep> {};
template <class... T>
struct PartsOf<std::tuple<T...>> {
  using type = decltype(std::tuple_cat(std::declval<Parts<T>>()...));
};
template <class First, class Second>
struct PartsOf<std::pair<First, Second>> : PartsOf<std::tuple<First, Second>> {};

// Looser than the language's narrowing, which would refuse much that programs do with no harm: an
// integer may become a double, and `sum + text.size()` an int64.
struct Cuts {
  template <class From, class To>
  static constexpr bool holds() {
    if constexpr (!std::is_arithmetic_v<From> || !std::is_arithmetic_v<To>) {
      // A JSON document converts to any number.
      return HasOwnNull<From> && std::is_arithmetic_v<To>;
    } else if constexpr (std::is_floating_point_v<From>) {
      return std::is_integral_v<To> || sizeof(To) < sizeof(From);
    } else if constexpr (std::is_floating_point_v<To>) {
      return sizeof(To) < sizeof(double) && sizeof(From) >= sizeof(To);
    } else {
      return sizeof(To) < sizeof(From) || (std::is_same_v<To, bool> && !std::is_same_v<From, To>);
    }
  }
};

// Arithmetic on smaller types gives an int, whatever its operands.
struct CutsBeyondPromotion {
  template <class From, class To>
  static constexpr bool holds() {
    return Cuts::holds<From, To>() && !(std::is_same_v<From, int> && std::is_integral_v<To>);
  }
};

// An aggregate that is read as unsigned and stored as signed, or the reverse, has two values.
struct CutsOrFlipsSign {
  template <class From, class To>
  static constexpr bool holds() {
    if constexpr (std::is_integral_v<From> && std::is_integral_v<To>) {
      if (sizeof(From) == sizeof(To)) return std::is_signed_v<From> != std::is_signed_v<To>;
    }
    return Cuts::holds<From, To>();
  }
};

template <class Rule, class From, class To>
constexpr bool any_part = false;
template <class Rule, class... From, class... To>
  requires(sizeof...(From) == sizeof...(To))
constexpr bool any_part<Rule, std::tuple<From...>, std::tuple<To...>> =
    (Rule::template holds<From, To>() || ...);

template <class From, class To, class Rule = Cuts>
concept Narrows = any_part<Rule, Parts<From>, Parts<To>>;

// These stand for an argument of type From, and convert only to what narrows it, or only to itself.
// In braces they fit no `auto` parameter, so a generic lambda's body never sees them.
template <class From, class Rule>
struct ToNarrower {
  template <class To>
    requires Narrows<From, To, Rule>
  operator To() const;
};
template <class From>
struct ToItself {
  template <std::same_as<From> To>
  operator To() const;
};

template <class Tuple>
constexpr bool has_number = false;
template <class... T>
constexpr bool has_number<std::tuple<T...>> = (std::is_arithmetic_v<T> || ...);

// Whether F, called with Before..., then a P, then perhaps a Last, narrows that P. It does not if
// it has an overload for P itself.
template <class F, class Probe, class... Before>
concept TakesLast = requires(F& function) { function(std::declval<Before>()..., {Probe()}); };
template <class F, class Probe, class Last, class... Before>
concept TakesNextToLast =
    requires(F& function) { function(std::declval<Before>()..., {Probe()}, std::declval<Last>()); };

template <class F, class P, class Rule, class... Before>
concept NarrowsLast = has_number<Parts<P>> && TakesLast<F, ToNarrower<P, Rule>, Before...> &&
                      !TakesLast<F, ToItself<P>, Before...>;
template <class F, class P, class Last, class... Before>
concept NarrowsNextToLast =
    has_number<Parts<P>> && TakesNextToLast<F, ToNarrower<P, Cuts>, Last, Before...> &&
    !TakesNextToLast<F, ToItself<P>, Last, Before...>;

// An int result is taken for a promotion, unless the values are themselves too wide for A.
template <class Result, class V, class A>
concept NarrowsResult =
    Narrows<Result, A, CutsBeyondPromotion> || (Narrows<Result, A> && Narrows<V, A>);

template <class F, class K, class V, class A>
concept AggregatorNarrowsResult =
    NarrowsResult<std::invoke_result_t<const F&, const K&, const V&, A>, V, A>;
template <class F, class K, class V, class A>
concept AggregatorNarrowsAggregate = NarrowsLast<const F, A, CutsOrFlipsSign, const K&, const V&>;
template <class F, class K, class V, class A>
concept AggregatorNarrowsValue = NarrowsNextToLast<const F, V, A, const K&>;

template <class F, class V>
concept ReducerNarrowsResult = NarrowsResult<std::invoke_result_t<const F&, V, const V&>, V, V>;
template <class F, class V>
concept ReducerNarrowsArgument =
    NarrowsLast<const F, V, Cuts, V> || NarrowsNextToLast<const F, V, const V&>;

template <class F, class A, class E>
concept CombineNarrows = NarrowsLast<F, E, Cuts, A&> || NarrowsNextToLast<F, A, const E&>;

}  // namespace weir::detail
