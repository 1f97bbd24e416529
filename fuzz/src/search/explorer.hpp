#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "search/shrinker.hpp"
#include "weir/random.hpp"

namespace weir {

constexpr int max_jobs = 256;

struct Search {
  // Gives the topology, config, topics, instances and required properties. Its steps are ignored.
  Scenario base;
  std::function<std::vector<InputRecord>(Random&)> inputs;
  // Whether each run also picks a cache size and a commit interval, where `base` sets none.
  bool vary_config = false;
  std::int64_t runs = 1000;
  std::uint64_t seed = 0;
  int jobs = 1;
};

constexpr std::array<std::string_view, 6> fault_kinds = {"crash", "lost_disk", "pause",
                                                         "stop",  "rebalance", "compact"};

// Plain numbers, so that child processes can add to them in shared memory.
struct Tally {
  std::int64_t runs = 0;
  std::int64_t records = 0;
  std::int64_t virtual_millis = 0;
  std::int64_t runs_with_warnings = 0;
  // By fault_kinds.
  std::array<std::int64_t, fault_kinds.size()> faults{};

  Tally& operator+=(const Tally& other);
};

struct SearchResult {
  Tally tally;
  // The first failure by run number, whatever the number of jobs, shrunk.
  std::optional<Counterexample> counterexample;
  std::size_t steps_before_shrinking = 0;
  std::size_t records_before_shrinking = 0;
};

// Runs the topology under generated fault schedules until one breaks a property.
SearchResult explore(const Search& search);

}  // namespace weir
