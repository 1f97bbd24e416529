// weir_instrument() includes this first in each source file.
//
// libstdc++ compares two strings' bytes only if their sizes agree, so a search would not learn of
// the "VIP" in `name == "VIP"` until it had a name of three letters. These specializations give the
// same answers, and show the search both strings.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>

// Only the releases whose templates are known to have these signatures.
#if __cplusplus >= 202002L && _GLIBCXX_RELEASE >= 12 && _GLIBCXX_RELEASE <= 14 && \
    _GLIBCXX_USE_CXX11_ABI

extern "C" bool weir_strings_equal(const char* left, std::size_t left_size, const char* right,
                                   std::size_t right_size) noexcept;

namespace weir::detail {

[[gnu::always_inline]] constexpr bool traced_equal(std::string_view left,
                                                   std::string_view right) noexcept {
  if (__builtin_is_constant_evaluated()) return left.compare(right) == 0;
  return weir_strings_equal(left.data(), left.size(), right.data(), right.size());
}

}  // namespace weir::detail

// NOLINTBEGIN(bugprone-std-namespace-modification,readability-inconsistent-declaration-parameter-name)
namespace std {

template <>
[[gnu::always_inline]] constexpr bool operator==(const string& left, const char* right) {
  return weir::detail::traced_equal(left, right);
}

template <>
[[gnu::always_inline]] constexpr bool operator==(const string& left, const string& right) noexcept {
  return weir::detail::traced_equal(left, right);
}

template <>
[[gnu::always_inline]] constexpr bool operator==(string_view left, string_view right) noexcept {
  return weir::detail::traced_equal(left, right);
}

#if _GLIBCXX_RELEASE < 14
// These releases have a second template for views, which no specialization can name.
template <class Traits>
  requires is_same_v<Traits, char_traits<char>>
[[gnu::always_inline]] constexpr bool operator==(basic_string_view<char, Traits> left,
                                                 const char* right) noexcept {
  return weir::detail::traced_equal(left, right);
}
#endif

}  // namespace std
// NOLINTEND(bugprone-std-namespace-modification,readability-inconsistent-declaration-parameter-name)

#endif
