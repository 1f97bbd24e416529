#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "search/jobs.hpp"
#include "search/variation.hpp"
#include "shrink/settings.hpp"
#include "weir/random.hpp"

namespace weir::searching {

struct Search {
  // Gives the workload, config, topics, instances and checks. Its steps are ignored.
  format::Scenario base;
  choices::Generator inputs;
  Freedom freedom;
  process::FaultSet without;
  Effort effort;
  std::uint64_t seed = 0;
  process::TrialSettings settings;
  // Whether shrinking may give records other keys and times.
  bool reshapes_input = true;
  // The topics whose partitions shrinking must leave as they are.
  std::set<std::string> pinned_topics;
  // Whether runs that reach something new are mutated.
  bool guided = true;
};

// Leaves the cache, the commit interval, the instances and all partitions to the search.
Freedom full_freedom(const format::Scenario& base);

// As the test describes it. Throws Error if that is wrong.
Search search_for(const std::shared_ptr<const plain::detail::LoopTest>& test);

struct Finding {
  shrink::Counterexample counterexample;
  process::Replay replay;
  // Counted from 1; 0 for a saved scenario.
  std::int64_t run = 0;
  std::size_t steps_before_shrinking = 0;
  std::int64_t records_before_shrinking = 0;
  std::vector<shrink::NeededSetting> settings;
};

struct SearchResult {
  Coverage coverage;
  // The faults that the search draws for this workload, and counts.
  std::vector<const faults::FaultType*> faults;
  bool of_loops = false;
  std::vector<std::string> never_reached;
  std::set<std::string> system_uses;
  std::string first_warning;
  // Of instrumented code.
  std::vector<std::string> lines_never_reached;
  double seconds = 0;
  // The first failure by run number, whatever the number of jobs, shrunk.
  std::optional<Finding> finding;
  // The signal that cut it short, or 0.
  int interrupted_by = 0;
  // The test has an invariant, and every run has skipped it. That fails the search.
  bool invariant_never_checked = false;
};

// Runs the workload under generated fault schedules until one breaks a property. But for its
// factory, none of the user's code runs in this process.
SearchResult explore(const Search& search);
// What the first run does. Nothing if Ctrl-C cut it short.
std::optional<format::Scenario> first_run_of(const Search& search);

}  // namespace weir::searching
