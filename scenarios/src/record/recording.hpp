#pragma once

#include "base/usage_error.hpp"
#include "format/scenario.hpp"
#include "record/request.hpp"

namespace weir::record {

// Writes the scenario and its side files, and prints what they hold. It changes nothing on the
// cluster.
void make_recording(const format::Scenario& application, const Request& request);

}  // namespace weir::record
