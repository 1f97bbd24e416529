// Judging a cluster that has run several releases of its application.
#pragma once

#include "checkers/evidence/evidence.hpp"
#include "topologies/application.hpp"

namespace weir::checkers {

// check_properties() on all of a cluster's work. After an upgrade, it skips what needs a replay,
// and warns of what was asked for and cannot be judged.
Findings check_releases(const topologies::Application& application, const Printer& print,
                        const Checks& checks);

}  // namespace weir::checkers
