#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "coordination/messages.hpp"

namespace weir {

struct LiveWorker {
  const WorkerReport* report = nullptr;
  // The tasks with state on its instance's disk.
  std::span<const TaskId> stored;
};

// The grants that follow `current`. Loads end up at most one apart, with as few moves as that
// takes. A task that must move is first only revoked, and is granted anew once it has been
// released.
//
// Owners that are not among `workers` must have been fenced. New grants get `epoch`.
std::vector<Grant> assign(std::span<const TaskId> tasks, std::span<const LiveWorker> workers,
                          std::span<const Grant> current, std::int64_t epoch);

}  // namespace weir
