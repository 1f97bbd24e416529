// One run in a process of its own, which starts from the state that the program began with.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernel/child.hpp"
#include "process/trial_run.hpp"

namespace weir::process {

// How a search runs and judges its scenarios.
struct TrialSettings {
  TrialRunOptions trial_run;
  // A step that computes for longer, and for 5 ms more with each record, has hung. So has a
  // user's function that blocks for half of this, or for 2 seconds.
  std::chrono::milliseconds step_timeout = std::chrono::seconds(30);
};

// Returns a finished run. It must do the same each time that it is called.
using Play = std::function<std::unique_ptr<TrialRun>(const TrialRunOptions&)>;

struct Trial {
  std::optional<checkers::Failure> failure;
  // What was run, if that was wanted.
  std::optional<format::Scenario> scenario;
  // Turns, and the bytes written to stores in 20s: a measure that is the same on any machine.
  std::int64_t work = 0;
};

// Neither failure nor scenario if Ctrl-C cut it short. `base` gives the topologies or the loops.
// Throws what `play` throws.
Trial try_alone(const format::Scenario& base, const TrialSettings& settings, const Play& play,
                const std::function<bool(const std::optional<checkers::Failure>&)>& wanted);

// Does `work` in a child process. Null if that was still running a while after Ctrl-C. Throws what
// `work` throws.
std::unique_ptr<kernel::Child> run_to_end(const std::function<void(const kernel::ToParent&)>& work);
void send_failure(const std::optional<checkers::Failure>& failure, const kernel::ToParent& parent);
// The failure that the child sent, or else its death.
std::optional<checkers::Failure> failure_of(const kernel::Child& child);

// What `weir replay` makes of a scenario.
struct Replay {
  std::optional<checkers::Failure> failure;
  std::vector<std::string> story;
  // A line for each record of each output topic.
  std::vector<std::string> outputs;
  // A second run in the same process goes differently.
  bool remembers = false;
};

// Nothing if Ctrl-C cut it short.
std::optional<Replay> replay_alone(const format::Scenario& scenario, const TrialSettings& settings);

// For a child process: the run's options, with limits on computing and on blocking in each step.
// `also` is called before each step.
TrialRunOptions watched(const TrialSettings& settings, const TrialRunOptions::Hook& also = {});

// For a child process that replays a counterexample: ends it if it hangs, as the search did.
void watch_for_saved_hang(const format::Scenario& scenario);

std::string counterexample_name(const std::string& property);

checkers::Failure failure_from(const kernel::Death& death);

}  // namespace weir::process
