#pragma once

#include <gmock/gmock.h>

#include <ostream>
#include <string>

#include "base/status.hpp"

namespace weir {

inline std::ostream& operator<<(std::ostream& out, const Status& status) {
  return out << to_string(status.outcome) << (status.message.empty() ? "" : ": ") << status.message;
}

}  // namespace weir

namespace weir::contract {

MATCHER_P(Is, outcome, "is " + std::string(to_string(outcome))) { return arg.outcome == outcome; }
MATCHER(IsOk, "is ok") { return arg.ok(); }
MATCHER_P(Says, words, "says " + std::string(words)) {
  return arg.message.find(words) != std::string::npos;
}

}  // namespace weir::contract
