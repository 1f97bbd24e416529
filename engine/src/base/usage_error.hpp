#pragma once

#include "weir/errors.hpp"

namespace weir::inline base {

// A command's arguments are wrong.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace weir::inline base
