// What the text of a JSON number says that its nearest double does not.
#pragma once

#include <string_view>

namespace weir::detail {

// Whether `number` is written with no decimal point and no exponent.
bool is_whole_text(std::string_view number);

// Whether printing `nearest` can give the digits of `number`, so that reading it has lost none.
bool has_digits_of(std::string_view number, double nearest);

}  // namespace weir::detail
