#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "topology/graph.hpp"
#include "weir/checks.hpp"
#include "weir/input.hpp"

namespace weir::checkers {

// In the order of the enum.
constexpr auto property_names = std::to_array<std::string_view>(
    {"exactly_once", "at_least_once", "restore", "grace", "suppress", "liveness", "deterministic",
     "key_ownership", "serde", "order_independent", "bounded_state", "result_deadline",
     "effects_once", "operator_laws", "matches_clean_run"});

constexpr std::string_view to_string(Property property) {
  return property_names.at(static_cast<std::size_t>(property));
}

constexpr std::optional<Property> property_named(std::string_view name) {
  for (std::size_t i = 0; i < property_names.size(); ++i) {
    if (property_names.at(i) == name) return static_cast<Property>(i);
  }
  return std::nullopt;
}

// By its name or by a budget.
bool asks_for(const Checks& checks, Property property);
// Throws Error for a budget or a waiver that is wrong, or that names what the topology lacks.
void require_fit(const Checks& checks, const Graph& graph);
void require_fit(const std::map<std::string, ProducerKind>& producers,
                 const std::vector<std::string>& inputs);

}  // namespace weir::checkers
