#pragma once

#include <charconv>
#include <optional>
#include <string_view>
#include <system_error>

namespace weir::inline base {

// Nothing unless all of `text` is a number that fits.
template <class Int>
std::optional<Int> parse_integer(std::string_view text, int base = 10) {
  Int number{};
  const char* end = std::to_address(text.end());
  const auto parsed = std::from_chars(std::to_address(text.begin()), end, number, base);
  if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  return number;
}

}  // namespace weir::inline base
