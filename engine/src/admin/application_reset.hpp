#pragma once

#include <cstdint>

#include "config/settings.hpp"
#include "weir/topology.hpp"

namespace weir::admin {

// Where a reset puts the offsets of the inputs.
struct Destination {
  enum class Kind : std::uint8_t { earliest, latest, offset, time };

  Kind kind = Kind::earliest;
  // The offset or the time.
  std::int64_t value = 0;
  bool is_default = false;
};

// Prints what a reset does and, if `execute`, does it. Each part can be repeated, so an interrupted
// reset is finished by the next one. Throws Error, having changed nothing, if the application runs.
void reset_application(const Topology& topology, const config::Settings& settings,
                       const Destination& destination, bool execute);

}  // namespace weir::admin
