// How scenario files spell the values of enums. Each list is in the order of its enum.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>

#include "coordination/upgrade/footprint.hpp"

namespace weir::format {

constexpr int scenario_format = 1;

constexpr auto fault_point_names = std::to_array<std::string_view>(
    {"now", "before_commit", "after_commit", "during_restore", "during_commit", "during_handover"});
constexpr auto disk_fate_names = std::to_array<std::string_view>({"kept", "lost", "unsynced_lost"});
constexpr auto in_flight_names = std::to_array<std::string_view>({"any", "lands", "lost"});
constexpr auto send_error_names = std::to_array<std::string_view>({"timed_out", "too_large"});
constexpr auto effect_error_names = std::to_array<std::string_view>({"failed", "timed_out"});
constexpr auto producer_names = std::to_array<std::string_view>({"java", "librdkafka"});
constexpr auto order_names = std::to_array<std::string_view>({"exact", "per_key", "any"});

template <class Enum>
constexpr std::string_view spelling_of(Enum value, std::span<const std::string_view> names) {
  return names[static_cast<std::size_t>(value)];
}

}  // namespace weir::format
