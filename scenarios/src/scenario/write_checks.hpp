#pragma once

#include "scenario/members.hpp"
#include "weir/checks.hpp"

namespace weir {

// Adds "require", "budgets" and "waive", as far as they have anything to say.
void write_checks(const Checks& checks, Members& file);

}  // namespace weir
