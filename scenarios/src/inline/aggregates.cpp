#include "inline/aggregates.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "document/json_value.hpp"
#include "inline/expression.hpp"

namespace weir::inlined {
namespace {

using nlohmann::json;

json zero() { return 0; }
json nothing() { return nullptr; }
json empty_list() { return json::array(); }

// A value that is no number changes nothing.
template <json (*operation)(const json&, const json&)>
json calculate(json so_far, const json& value) {
  json result = operation(so_far, value);
  return result.is_null() ? std::move(so_far) : std::move(result);
}

constexpr auto sum = calculate<add_numbers>;

template <int step>
json count(json so_far, const json& /*value*/) {
  return sum(std::move(so_far), step);
}

// Numbers rank below strings, so that a mix of the two has one result in any order of arrival.
json extreme(json so_far, const json& value, std::partial_ordering wanted) {
  if (!value.is_number() && !value.is_string()) return so_far;
  const std::partial_ordering order = value.is_string() == so_far.is_string()
                                          ? document::compare_scalars(value, so_far)
                                          : value.is_string() <=> so_far.is_string();
  if (so_far.is_null() || order == wanted) return value;
  return so_far;
}

json least(json so_far, const json& value) {
  return extreme(std::move(so_far), value, std::partial_ordering::less);
}

json greatest(json so_far, const json& value) {
  return extreme(std::move(so_far), value, std::partial_ordering::greater);
}

json last(json so_far, const json& value) {
  if (value.is_null()) return so_far;
  return value;
}

json append(json so_far, const json& value) {
  if (!value.is_null()) so_far.push_back(value);
  return so_far;
}

json append_all(json earlier, const json& later) {
  earlier.insert(earlier.end(), later.begin(), later.end());
  return earlier;
}

json remove_first(json so_far, const json& value) {
  // The library's == rounds an integer to compare it with a double.
  const auto item = std::find_if(so_far.begin(), so_far.end(), [&](const json& each) {
    return each == value && document::canonical_text(each) == document::canonical_text(value);
  });
  if (item != so_far.end()) so_far.erase(item);
  return so_far;
}

constexpr auto aggregate_functions = std::to_array<AggregateFunction>({
    {"count", zero, count<1>, Encoding::int64, sum, count<-1>},
    {"sum", zero, sum, Encoding::json, sum, calculate<subtract_numbers>},
    {"min", nothing, least, Encoding::json, least},
    {"max", nothing, greatest, Encoding::json, greatest},
    {"last", nothing, last, Encoding::json, last},
    {"list", empty_list, append, Encoding::json, append_all, remove_first},
});

}  // namespace

AggregateFunction read_aggregate_function(const document::Field& name) {
  return name.row_of("aggregate function", aggregate_functions);
}

}  // namespace weir::inlined
