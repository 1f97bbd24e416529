#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/numbers.hpp"

namespace weir::inline base {

struct Address {
  // An IPv6 address has no brackets here.
  std::string host;
  std::uint16_t port = 0;
};

// Nothing unless the text is "HOST:PORT".
inline std::optional<Address> parse_address(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const auto port = parse_integer<std::uint16_t>(text.substr(colon + 1));
  const auto is_odd = [](char c) { return c <= ' ' || c > '~' || c == '/'; };
  if (!port || host.empty() || std::ranges::any_of(host, is_odd)) return std::nullopt;
  return Address{std::string(host), *port};
}

}  // namespace weir::inline base
