#pragma once

#include <string>

namespace weir::run {

struct Failure {
  // A property's name, "expectation", "unfired_fault", "invariant", "crash" or "hang".
  std::string property;
  // Tells a property's ways of failing apart.
  std::string kind;
  std::string message;
};

}  // namespace weir::run
