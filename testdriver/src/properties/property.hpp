#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace weir {

enum class Property : std::uint8_t {
  exactly_once,
  at_least_once,
  restore,
  grace,
  suppress,
  liveness,
  deterministic,
};

// In the order of the enum.
constexpr std::array<std::string_view, 7> property_names = {
    "exactly_once", "at_least_once", "restore", "grace", "suppress", "liveness", "deterministic"};

constexpr std::string_view to_string(Property property) {
  return property_names.at(static_cast<std::size_t>(property));
}

constexpr std::optional<Property> property_named(std::string_view name) {
  for (std::size_t i = 0; i < property_names.size(); ++i) {
    if (property_names.at(i) == name) return static_cast<Property>(i);
  }
  return std::nullopt;
}

}  // namespace weir
