// `weir replay --explain KEY`.
#pragma once

#include <string>

#include "format/scenario.hpp"

namespace weir::report {

class Paths;

struct Explanation {
  std::string text;
  document::JsonPtr json;
};

// `key` is a string as it is, or any key as JSON.
Explanation explain(const Paths& paths, const std::string& key);

}  // namespace weir::report
