// A topology as JSON: what `describe --format json` prints, and `check-upgrade` reads.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "coordination/upgrade/footprint.hpp"
#include "format/scenario.hpp"

namespace weir::description {

constexpr int description_format = 1;

// A file gives its topics' partitions, and a registered topology does not.
enum class Partitions : bool { unknown, known };

nlohmann::json description_of(const format::Scenario& scenario, Partitions partitions);
nlohmann::json lint_of(const format::Scenario& scenario);

// From a saved description or a scenario file. Throws ScenarioError.
coordination::Footprint read_footprint(const std::string& file);

}  // namespace weir::description
