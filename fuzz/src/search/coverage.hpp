// What a search has reached, so that a green one can say how much that is worth.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <string>
#include <vector>

#include "process/trial_run.hpp"
#include "search/moves.hpp"

namespace weir::searching {

// Plain numbers, so that child processes can add to them in shared memory.
struct Coverage {
  // Nodes beyond these are never warned of.
  using Nodes = std::bitset<2048>;

  std::int64_t runs = 0;
  std::int64_t records = 0;
  std::int64_t virtual_millis = 0;
  std::int64_t runs_with_warnings = 0;
  // Those that fired, by Move.
  std::array<std::int64_t, fault_kind_count> faults{};
  std::int64_t windows_closed = 0;
  std::int64_t late_drops = 0;
  std::int64_t joins_matched = 0;
  std::int64_t restores = 0;
  std::int64_t restores_interrupted = 0;
  std::int64_t effect_calls = 0;

  // Sources and sinks whose topics had a record, aggregations that closed a window, and joins that
  // matched.
  Nodes reached;
  Nodes had_late_record;

  Coverage& operator+=(const Coverage& other);
};

Coverage coverage_of(const process::TrialRun& trial_run);

// A sentence for each thing that could have happened to this topology, and never did.
std::vector<std::string> never_reached(const Coverage& coverage, const Layout& layout,
                                       Moves without);

}  // namespace weir::searching
