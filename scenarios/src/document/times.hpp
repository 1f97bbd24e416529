// Times and durations written as text. The parsers throw ScenarioError with the cause.
#pragma once

#include <string_view>

#include "weir/types.hpp"

namespace weir::document {

// A number and a unit: "500ms", "30s", "5m", "1.5h" or "2d".
Duration parse_duration(std::string_view text);

// A date and time with a zone, in ISO 8601 or another spelling of docs/scenarios.md; or a duration
// since the epoch.
Timestamp parse_time(std::string_view text);

// Milliseconds, or as in a scenario file. Throws UsageError, naming the flag.
Timestamp time_in(std::string_view flag, const std::string& text);

}  // namespace weir::document
