#pragma once

#include <array>

#include "ports/observer.hpp"
#include "weir/faults.hpp"

namespace weir::topologies {

constexpr FaultPoint point_of(Milestone milestone) {
  using enum FaultPoint;
  // In the order of Milestone.
  constexpr std::array points{before_commit, after_commit, during_restore, during_commit,
                              during_handover};
  return points.at(static_cast<std::size_t>(milestone));
}

}  // namespace weir::topologies
