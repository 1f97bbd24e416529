#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "choices/input.hpp"
#include "process/fault_set.hpp"
#include "process/trial.hpp"

namespace weir::shrink {

struct Counterexample {
  format::Scenario scenario;
  checkers::Failure failure;
};

struct Shrinking {
  // By application: the config keys that the search chose, and that may therefore go.
  std::vector<std::vector<std::string>> open_keys;
  // Whether records may get other keys and times, or only be left out.
  bool reshapes_input = true;
  std::set<std::string> pinned_topics;
  // No fault may turn into one of these.
  process::FaultSet without;
  // These two made the records.
  choices::Generator generator;
  choices::Tape tape;
  std::function<void(const format::Scenario& best)> progress;
};

// A smaller scenario that fails in the same way. The effort is bounded, and the same each time.
// After Ctrl-C it is the smallest so far.
Counterexample shrink(Counterexample found, const process::TrialSettings& settings,
                      const Shrinking& how);

}  // namespace weir::shrink
