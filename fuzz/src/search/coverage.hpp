// What a search has reached, so that a green one can say how much that is worth.
#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <vector>

#include "process/fault_set.hpp"
#include "process/trial_run.hpp"

namespace weir::searching {

// Plain numbers, so that child processes can add to them in shared memory.
struct Coverage {
  // Numbered through all applications. Nodes beyond these are never warned of.
  using Nodes = std::bitset<2048>;

  std::int64_t runs = 0;
  std::int64_t records = 0;
  std::int64_t virtual_millis = 0;
  std::int64_t runs_with_warnings = 0;
  std::int64_t invariants_checked = 0;
  std::int64_t upgrades = 0;
  // Runs in which the previous topology failed before its upgrade.
  std::int64_t failed_before_upgrade = 0;
  faults::Counts faults{};
  std::int64_t windows_closed = 0;
  std::int64_t late_drops = 0;
  std::int64_t joins_matched = 0;
  std::int64_t restores = 0;
  std::int64_t restores_interrupted = 0;
  std::int64_t effect_calls = 0;
  // Of poll loops: polls that gave messages, and loops that a ClientError ended.
  std::int64_t batches = 0;
  std::int64_t client_errors = 0;

  // Sources and sinks whose topics had a record, aggregations that closed a window, and joins that
  // matched.
  Nodes reached;
  Nodes had_late_record;

  Coverage& operator+=(const Coverage& other);
};

// Leaves `runs` at 0, since a run is counted before it starts.
Coverage coverage_of(const process::TrialRun& trial_run);

// A sentence for each thing that could have happened to this workload, and never did. `layouts` go
// by application.
std::vector<std::string> never_reached(const Coverage& coverage, const format::Scenario& scenario,
                                       std::span<const Layout> layouts, process::FaultSet without);

}  // namespace weir::searching
