#pragma once

#include <functional>
#include <memory>

#include "run/scenario_run.hpp"

namespace weir::process {

// From the first application's previous topology to the one under test.
struct PlannedUpgrade {
  step::Upgrade to_next;
  // The ways that it may take.
  bool at_once = true;
  bool rolling = false;

  step::Upgrade step(bool rolls) const {
    step::Upgrade made = to_next;
    made.how.rolling = rolls;
    return made;
  }
};

struct TrialRunOptions {
  using Hook = std::function<void(const format::Scenario&)>;

  run::RunOptions run;
  // Stream time moves past all windows at the end, and at no other point.
  bool close_windows = false;
  // How far the wall clock moves before that.
  Duration final_wait{0};
  // A run that starts with the previous topology always ends with the next.
  std::optional<PlannedUpgrade> upgrade;
  // Called before anything runs, with the scenario that includes it.
  Hook before_each;
};

// Runs steps that may not make sense, and keeps those that did. What is left is a scenario that
// `weir replay` runs in exactly the same way.
class TrialRun {
 public:
  // Takes all of `base` but its steps.
  explicit TrialRun(format::Scenario base, TrialRunOptions options = {});
  TrialRun(const TrialRun&) = delete;
  TrialRun& operator=(const TrialRun&) = delete;

  // Does the step if the cluster's state allows it and nothing has failed.
  void attempt(format::Step step);
  // Does the step that makes an instance run again, if it does not.
  void revive(std::size_t application, int instance, bool settle = true);
  // Ends the freezes and disconnects of the first application, as before a deploy.
  void wake_all();
  // Lets the faults end, with an instance alive to finish the work, and checks the properties.
  // Faults that never fired leave the scenario.
  void finish(const std::function<void()>& before_checks = {});
  // After finish(): runs the scenario again, and fails if that gives another trace.
  void check_repeatable();

  // It has started with the previous topology, and no instance has the next one yet.
  bool awaits_upgrade() const { return starts_with_previous() && !applications()[0].upgraded(); }
  PlannedUpgrade planned_upgrade() const { return options_.upgrade.value_or(PlannedUpgrade()); }
  // False if its topic comes only with the upgrade.
  bool has(const InputRecord& record) const;
  // After finish(). The previous topology's own bugs may be what the next one fixes, so they are no
  // failure of the run.
  bool previous_failed() const { return previous_failed_; }
  std::optional<checkers::Failure> failure() const {
    return previous_failed_ ? std::nullopt : run_->failure();
  }

  const format::Scenario& scenario() const { return scenario_; }
  const run::ScenarioRun& run() const { return *run_; }
  const topologies::Applications& applications() const { return run_->applications(); }

 private:
  bool is_over() const { return run_->failure() || run_->judge().shut_down(); }
  bool starts_with_previous() const {
    return options_.upgrade && scenario_.applications.front().starts_with_previous();
  }
  void complete_upgrade();
  bool fails_with_no_upgrade() const;
  bool makes_sense(const format::Step& step) const;
  void take(format::Step step);
  void announce() const;
  void come_to_rest();
  void restart(const topologies::Application& application);
  void close_windows(std::size_t application);
  void forget_unfired_faults();

  format::Scenario scenario_;
  TrialRunOptions options_;
  std::unique_ptr<run::ScenarioRun> run_;
  bool previous_failed_ = false;
};

// Attempts all of `scenario`'s steps, and finishes the run.
std::unique_ptr<TrialRun> run_trial(const format::Scenario& scenario,
                                    const TrialRunOptions& options);

}  // namespace weir::process
