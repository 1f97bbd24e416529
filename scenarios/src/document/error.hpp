#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>

#include "weir/errors.hpp"

namespace weir::document {

// The scenario itself is wrong, as opposed to the topology that it tests.
class ScenarioError : public Error {
 public:
  using Error::Error;
};

// Shared and opaque, which keeps steps cheap to copy and the JSON library out of this header.
using JsonPtr = std::shared_ptr<const nlohmann::json>;

}  // namespace weir::document
