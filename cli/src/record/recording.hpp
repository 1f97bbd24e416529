#pragma once

#include "commands.hpp"

namespace weir::cli {

// Writes the scenario and its side files, and prints what they hold. It changes nothing on the
// cluster.
void make_recording(const Scenario& application, const RecordArguments& arguments);

}  // namespace weir::cli
