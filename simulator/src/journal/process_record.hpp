#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "config/settings.hpp"
#include "kernel/trace.hpp"
#include "ports/environment.hpp"
#include "weir/listeners.hpp"

namespace weir::journal {

// What the recorders of one process share.
struct ProcessRecord {
  const config::Settings& settings;
  Clock& clock;
  Logger& logger;
  kernel::LabelledTrace trace;
  // The world's.
  std::uint64_t seed = 0;
  int instance = 0;
  Listeners listeners;
  // The process's nodes differ from the layout's, so its work cannot be recorded.
  bool has_other_topology = false;
  // The tasks that have had changelog records applied, and have not started.
  std::set<TaskId> restoring;
  // Whether one of its actors is in a step.
  bool stepping = false;
  std::size_t release = 0;
  // Keeps the actor which is in a step busy for that long.
  std::function<void(Duration)> spend;
  // Says which callback has slept for longer than it may. That ends the process.
  std::optional<std::string> overrun;
};

}  // namespace weir::journal
