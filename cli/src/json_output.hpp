#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "document/json_value.hpp"

namespace weir::cli {

// One object on one line. Messages and file names need not be UTF-8, so bad bytes are replaced.
inline void print_json(const nlohmann::json& object) {
  fmt::print("{}\n", document::compact_text(object));
}

}  // namespace weir::cli
