#include "weir/detail/number_text.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <string>

namespace weir::detail {
namespace {

std::string significant_digits(std::string_view number) {
  std::string digits;
  for (const char c : number.substr(0, number.find_first_of("eE"))) {
    if (c >= (digits.empty() ? '1' : '0') && c <= '9') digits += c;
  }
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits;
}

}  // namespace

bool is_whole_text(std::string_view number) {
  return number.find_first_not_of("-0123456789") == std::string_view::npos;
}

bool has_digits_of(std::string_view number, double nearest) {
  if (number.size() <= std::numeric_limits<double>::digits10 && std::isnormal(nearest)) return true;
  const std::string digits = significant_digits(number);
  if (nearest == 0) return digits.empty();
  // Printers give the fewest digits that read back the same, or what Grisu2 finds, as nlohmann/json
  // does, or as many as they were asked for.
  constexpr std::size_t longest_double = 767;
  return digits == significant_digits(fmt::format("{}", nearest)) ||
         digits == significant_digits(nlohmann::json(nearest).dump()) ||
         (digits.size() <= longest_double &&
          digits == significant_digits(fmt::format("{:.{}e}", nearest, digits.size() - 1)));
}

}  // namespace weir::detail
