#include "base/base64.hpp"

#include <absl/strings/escaping.h>

#include <algorithm>

namespace weir::inline base {

std::string to_base64(BytesView bytes) { return absl::Base64Escape({bytes.data(), bytes.size()}); }

std::optional<Bytes> from_base64(std::string_view text) {
  for (int padding = 0; padding < 2 && text.ends_with('='); ++padding) text.remove_suffix(1);
  // Abseil would skip whitespace, stop at a zero byte, and take dots for padding.
  if (std::ranges::any_of(text, [](char c) { return c <= ' ' || c == '.' || c == '='; }))
    return std::nullopt;
  Bytes bytes;
  if (!absl::Base64Unescape({text.data(), text.size()}, &bytes)) return std::nullopt;
  return bytes;
}

}  // namespace weir::inline base
