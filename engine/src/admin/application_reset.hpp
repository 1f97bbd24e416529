#pragma once

#include "admin/destination.hpp"
#include "config/settings.hpp"
#include "weir/topology.hpp"

namespace weir::admin {

// Prints what a reset does and, if `execute`, does it. Each part can be repeated, so an interrupted
// reset is finished by the next one. Throws Error, having changed nothing, if the application runs.
void reset_application(const Topology& topology, const config::Settings& settings,
                       const Destination& destination, bool execute);

}  // namespace weir::admin
