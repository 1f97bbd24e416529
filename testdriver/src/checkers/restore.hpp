#pragma once

#include <functional>
#include <set>

#include "checkers/evidence/evidence.hpp"

namespace weir::checkers {

// The keys of a store's rows in one task whose copies need not agree.
using ExcusedRows = std::function<std::set<Bytes>(TaskId, StoreId)>;

void check_restore_but_for(const ExcusedRows& excused, const Evidence& evidence,
                           Findings& findings);

}  // namespace weir::checkers
