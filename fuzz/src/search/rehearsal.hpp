#pragma once

#include <memory>

#include "replay/scenario_run.hpp"

namespace weir {

// Runs steps that may not make sense, and keeps those that did. What is left is a scenario that
// `weir replay` runs in exactly the same way.
class Rehearsal {
 public:
  // Takes all of `base` but its steps.
  explicit Rehearsal(Scenario base);

  // Does the step if the cluster's state allows it and nothing has failed.
  void attempt(Step step);
  // Lets the faults end, with an instance alive to finish the work, and checks the properties.
  // Faults that never fired leave the scenario.
  void finish();

  const Scenario& scenario() const { return scenario_; }
  const ScenarioRun& run() const { return *run_; }
  const sim::Cluster& cluster() const { return run_->cluster(); }

 private:
  bool makes_sense(const Action& action) const;
  void settle();
  void forget_unfired_faults();

  Scenario scenario_;
  std::unique_ptr<ScenarioRun> run_;
};

}  // namespace weir
