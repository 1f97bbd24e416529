#pragma once

#include <nlohmann/json_fwd.hpp>

#include "document/field.hpp"

namespace weir::format {

// Turns a failure of poll loops that release 0.1.0 saved, with "loop_format": 1, into the scenario
// that means the same. Throws ScenarioError.
nlohmann::json migrate_loop_format(const document::Field& root);

}  // namespace weir::format
