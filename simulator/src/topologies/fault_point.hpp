#pragma once

#include "ports/observer.hpp"
#include "weir/faults.hpp"

namespace weir::topologies {

constexpr FaultPoint point_of(Milestone milestone) {
  switch (milestone) {
    case Milestone::before_commit:
      return FaultPoint::before_commit;
    case Milestone::after_commit:
      return FaultPoint::after_commit;
    case Milestone::during_restore:
      return FaultPoint::during_restore;
    case Milestone::during_commit:
      return FaultPoint::during_commit;
    case Milestone::during_handover:
      break;
  }
  return FaultPoint::during_handover;
}

}  // namespace weir::topologies
