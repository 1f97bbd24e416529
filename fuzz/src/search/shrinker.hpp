#pragma once

#include <vector>

#include "replay/scenario_run.hpp"

namespace weir {

struct Counterexample {
  Scenario scenario;
  Failure failure;
};

// A smaller scenario that fails in the same way. The effort is bounded, and the same each time.
// `varied` names the config keys that the search chose, and that may therefore go.
Counterexample shrink(Counterexample found, const std::vector<std::string>& varied);

// All that a scenario's steps produce, in order.
std::vector<InputRecord> produced_records(const Scenario& scenario);

}  // namespace weir
