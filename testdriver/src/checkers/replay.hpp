#pragma once

#include "checkers/evidence/evidence.hpp"

namespace weir::checkers {

// Whether the results differ from run to run through a generator or an answer of the system's that
// outlives the run, and through nothing else.
bool keeps_randomness(const Evidence& evidence);

}  // namespace weir::checkers
