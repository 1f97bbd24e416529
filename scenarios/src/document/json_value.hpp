// Comparing and showing JSON values. Numbers go by value: 2 equals 2.0, and no int64 is rounded.
#pragma once

#include <compare>
#include <cstdint>
#include <initializer_list>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace weir::document {

// A whole number that fits. One written as 2.0 or 1e3 counts, unless it may have been rounded.
std::optional<std::int64_t> as_int64(const nlohmann::json& value);

// Numbers by value and strings by their bytes. Any other pair is unordered.
std::partial_ordering compare_scalars(const nlohmann::json& a, const nlohmann::json& b);

// Text that is the same for two values exactly when they are equal.
std::string canonical_text(const nlohmann::json& value);

std::string compact_text(const nlohmann::json& value);
// A string as it is, and any other value as its compact JSON.
std::string plain_text(const nlohmann::json& value);
// One line, with a space after each ',' and ':'. The fields in `first` lead the outermost object.
std::string spaced_text(const nlohmann::json& value,
                        std::initializer_list<std::string_view> first = {});

// Cuts text that is too long for a message.
std::string shortened(std::string text);

}  // namespace weir::document
