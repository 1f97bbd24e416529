// `weir replay --explain KEY`.
#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace weir::report {

class Paths;

struct Explanation {
  std::string text;
  nlohmann::json json;
};

// `key` is a string as it is, or any key as JSON.
Explanation explain(const Paths& paths, const std::string& key);

}  // namespace weir::report
