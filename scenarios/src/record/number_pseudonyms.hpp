#pragma once

#include <array>
#include <cstdint>
#include <nlohmann/json_fwd.hpp>

#include "weir/types.hpp"

namespace weir::record {

// Replaces a number by a pseudonym that the same field can hold. An integer of 32 bits gives
// another of the same sign, with no collisions. Any other integer gives one of 53 bits, and a
// fraction gives a fraction.
class NumberPseudonyms {
 public:
  explicit NumberPseudonyms(BytesView secret);

  // It also takes the binary values of parse_keeping_digits().
  nlohmann::json operator()(const nlohmann::json& number) const;

 private:
  std::uint32_t permuted(std::uint32_t number) const;

  std::array<std::uint64_t, 2> key_;
};

}  // namespace weir::record
