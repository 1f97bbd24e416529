#pragma once

#include <concepts>
#include <iterator>
#include <type_traits>

#include "weir/detail/erased.hpp"

namespace weir::detail {

template <class T>
constexpr bool compares_by_value();

template <class T>
constexpr bool parts_compare_by_value = true;
// As in std::pair, std::optional, std::variant and Windowed.
template <template <class...> class Holder, class... Parts>
constexpr bool parts_compare_by_value<Holder<Parts...>> = (compares_by_value<Parts>() && ...);

// std::equality_comparable is not enough: containers claim an == whether or not their elements have
// one, and that of pointers goes by address. A JSON document equates 1 and 1.0.
template <class T>
constexpr bool compares_by_value() {
  if constexpr (HasOwnNull<T> || std::is_pointer_v<T> || requires { typename T::element_type; } ||
                !std::equality_comparable<T>) {
    return false;
  } else if constexpr (requires(const T& range) { std::begin(range); }) {
    using Element = std::iter_value_t<decltype(std::begin(std::declval<const T&>()))>;
    // A range of its own kind, such as a path, has an == of its own.
    if constexpr (std::is_same_v<Element, T>) {
      return true;
    } else {
      return compares_by_value<Element>();
    }
  } else {
    return parts_compare_by_value<std::remove_cv_t<T>>;
  }
}

}  // namespace weir::detail
