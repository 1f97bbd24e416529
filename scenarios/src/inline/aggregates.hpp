// The functions that an inline `aggregate` can name.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string_view>

#include "document/field.hpp"
#include "weir/format.hpp"

namespace weir::inlined {

struct AggregateFunction {
  std::string_view name;
  nlohmann::json (*initial)();
  // Takes any value, and never throws.
  nlohmann::json (*add)(nlohmann::json so_far, const nlohmann::json& value);
  // Of the results in the store.
  Encoding encoding = Encoding::json;
  // Joins the results of an earlier and a later session.
  nlohmann::json (*merge)(nlohmann::json earlier, const nlohmann::json& later) = nullptr;
  // Undoes `add`, for aggregating a table; null if nothing can.
  nlohmann::json (*subtract)(nlohmann::json so_far, const nlohmann::json& value) = nullptr;
};

// Throws ScenarioError.
AggregateFunction read_aggregate_function(const document::Field& name);

}  // namespace weir::inlined
