#pragma once

#include <functional>
#include <vector>

#include "choices/input.hpp"
#include "format/scenario.hpp"

namespace weir::shrink {

// Runs a candidate. If it still fails in the same way, it replaces the best scenario.
using TryCandidate = std::function<bool(const format::Scenario&)>;

// Gives the records of `best` simpler values, by running their generator on smaller numbers.
// `tape` is the one that made them, and is left as the one that makes the result.
void simplify_values(const format::Scenario& best, const choices::Generator& generator,
                     choices::Tape& tape, const TryCandidate& try_candidate);

// The indexes, among the scenario's produced records, of those that a script has marked as given.
std::vector<std::size_t> given_in(const format::Scenario& scenario, const choices::Input& input);

}  // namespace weir::shrink
