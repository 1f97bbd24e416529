#pragma once

#include "checkers/evidence/evidence.hpp"

namespace weir::checkers {

// The same topology, which checks the property `serde` on each key and value that it writes. It
// must not outlive the other arguments.
Topology with_serdes_watched(const Topology& topology, const Evidence& evidence,
                             Findings& findings);

}  // namespace weir::checkers
