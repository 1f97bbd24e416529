#pragma once

#include <string_view>

#include "search/explorer.hpp"

namespace weir::searching {

// What usually fixes a failure with this cause. Empty if the cause is not known.
std::string_view advice_for(const Finding& finding);

}  // namespace weir::searching
