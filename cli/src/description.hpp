// A topology as JSON: what `describe --format json` prints, and `check-upgrade` reads.
#pragma once

#include <array>
#include <nlohmann/json_fwd.hpp>
#include <string_view>

#include "scenario/scenario.hpp"

namespace weir::cli {

constexpr int description_format = 1;

// In the order of StoreKind.
constexpr auto store_kinds = std::to_array<std::string_view>(
    {"key_value", "window", "suppress_buffer", "unmatched", "versioned", "join_buffer", "timers"});

// A file gives its topics' partitions, and a registered topology does not.
enum class Partitions : bool { unknown, known };

nlohmann::json description_of(const Scenario& scenario, Partitions partitions);
nlohmann::json lint_of(const Scenario& scenario);

}  // namespace weir::cli
