#pragma once

#include "document/members.hpp"
#include "weir/checks.hpp"

namespace weir::format {

// Adds "require", "budgets" and "waive", as far as they have anything to say.
void write_checks(const Checks& checks, document::Members& file);

}  // namespace weir::format
