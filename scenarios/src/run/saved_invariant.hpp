// A counterexample to a test's own invariant. The file has the steps, but only a program can have the
// invariant.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "run/scenario_run.hpp"

namespace weir::run {

// That of its registered topology, if the scenario is such a counterexample. Otherwise empty.
std::function<void(const FinishedRun&)> registered_invariant(const format::Scenario& scenario);

// The kind of the failure below.
constexpr std::string_view unchecked = "unchecked";
// For a run that has not checked an invariant. Nothing unless the scenario is such a counterexample.
std::optional<checkers::Failure> unchecked_invariant(const format::Scenario& scenario);

}  // namespace weir::run
