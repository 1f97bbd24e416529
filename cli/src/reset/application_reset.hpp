#pragma once

#include "config/settings.hpp"
#include "reset/destination.hpp"
#include "weir/topology.hpp"

namespace weir::cli {

// Prints what a reset does and, if `execute`, does it. Each part can be repeated, so one that was
// cut short is finished by the next. Throws Error, having changed nothing, if the application runs.
void reset_application(const Topology& topology, const Settings& settings,
                       const Destination& destination, bool execute);

}  // namespace weir::cli
