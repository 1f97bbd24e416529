// Keeps what a record holds out of error messages, which end up in logs.
#pragma once

#include <string>
#include <string_view>

namespace weir::detail {

// The name of a JSON member, or "*" unless it is spelled like a field of a program. The names in a
// map are data, such as addresses and card numbers.
std::string_view shown_field_name(std::string_view name);

// An exception's message, without the input that nlohmann/json has quoted in it.
std::string without_quoted_input(std::string_view message);

}  // namespace weir::detail
