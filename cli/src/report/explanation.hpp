// `weir replay --explain KEY`.
#pragma once

#include <string>

#include "scenario/scenario.hpp"

namespace weir::cli {

class Paths;

struct Explanation {
  std::string text;
  JsonPtr json;
};

// `key` is a string as it is, or any key as JSON.
Explanation explain(const Paths& paths, const std::string& key);

}  // namespace weir::cli
