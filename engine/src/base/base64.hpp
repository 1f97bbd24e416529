// Standard Base64, padded.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "weir/types.hpp"

namespace weir::inline base {

std::string to_base64(BytesView bytes);
// Padding may be left out. Nothing if the text is not Base64.
std::optional<Bytes> from_base64(std::string_view text);

}  // namespace weir::inline base
