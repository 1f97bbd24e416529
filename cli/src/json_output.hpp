#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace weir::cli {

// One object on one line. Messages and file names need not be UTF-8, so bad bytes are replaced.
inline void print_json(const nlohmann::json& object) {
  fmt::print("{}\n", object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

}  // namespace weir::cli
