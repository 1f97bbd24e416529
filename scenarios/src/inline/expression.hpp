// EXPR, the small language of inline topologies. docs/scenarios.md gives its rules.
#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>

#include "document/field.hpp"

namespace weir::inlined {

// Throws ScenarioError only for a result that is too large.
using Expression =
    std::function<nlohmann::json(const nlohmann::json& key, const nlohmann::json& value)>;

// Throws ScenarioError.
Expression read_expression(const document::Field& source);

// Anything but false and null.
bool is_truthy(const nlohmann::json& value);

// Exact for two integers, and otherwise a sum of doubles. Null if either is no number. Throws
// ScenarioError if the sum does not fit, or an integer would be rounded.
nlohmann::json add_numbers(const nlohmann::json& a, const nlohmann::json& b);
nlohmann::json subtract_numbers(const nlohmann::json& a, const nlohmann::json& b);

// For a value that is made of others, and so can double at each node. Throws ScenarioError.
nlohmann::json of_bounded_size(nlohmann::json value);

}  // namespace weir::inlined
