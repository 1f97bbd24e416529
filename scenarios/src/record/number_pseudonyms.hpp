#pragma once

#include <nlohmann/json_fwd.hpp>

#include "weir/types.hpp"

namespace weir::record {

// Replaces a number by a pseudonym that the same field can hold. An integer of 32 bits gives
// another of the same sign, with no collisions. Any other integer gives one of 53 bits, and a
// fraction gives a fraction. It also takes the binary values of parse_keeping_digits().
nlohmann::json number_pseudonym(const nlohmann::json& number, BytesView secret);

}  // namespace weir::record
