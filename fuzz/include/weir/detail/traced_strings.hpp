// weir_instrument() includes this first in each source file.
//
// libstdc++ compares two strings' bytes only if their sizes agree, so a search would not learn of
// the "VIP" in `name == "VIP"` until it had a name of three letters. These overloads are more
// specialized than the library's. They give the same answers, and show the search both strings.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#if __cplusplus >= 202002L && defined(__GLIBCXX__)
#include <concepts>

extern "C" bool weir_strings_equal(const char* left, std::size_t left_size, const char* right,
                                   std::size_t right_size) noexcept;

namespace weir::detail {

[[gnu::always_inline]] constexpr bool traced_equal(std::string_view left,
                                                   std::string_view right) noexcept {
  if (__builtin_is_constant_evaluated()) return left.compare(right) == 0;
  return weir_strings_equal(left.data(), left.size(), right.data(), right.size());
}

}  // namespace weir::detail

// Only here do all callers find them, also those within the library.
// NOLINTBEGIN(bugprone-std-namespace-modification)
namespace std {

template <same_as<char> Char>
[[gnu::always_inline]] constexpr bool operator==(const basic_string<Char>& left,
                                                 const basic_string<Char>& right) noexcept {
  return weir::detail::traced_equal(left, right);
}

template <same_as<char> Char>
[[gnu::always_inline]] constexpr bool operator==(const basic_string<Char>& left,
                                                 const Char* right) noexcept {
  return weir::detail::traced_equal(left, right);
}

template <same_as<char> Char>
[[gnu::always_inline]] constexpr bool operator==(basic_string_view<Char> left,
                                                 basic_string_view<Char> right) noexcept {
  return weir::detail::traced_equal(left, right);
}

template <same_as<char> Char>
[[gnu::always_inline]] constexpr bool operator==(basic_string_view<Char> left,
                                                 const basic_string<Char>& right) noexcept {
  return weir::detail::traced_equal(left, right);
}

template <same_as<char> Char>
[[gnu::always_inline]] constexpr bool operator==(basic_string_view<Char> left,
                                                 const Char* right) noexcept {
  return weir::detail::traced_equal(left, right);
}

}  // namespace std
// NOLINTEND(bugprone-std-namespace-modification)

#endif
