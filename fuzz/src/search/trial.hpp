// One run in a process of its own, which starts from the state that the program began with.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "process/child.hpp"
#include "search/rehearsal.hpp"

namespace weir {

// How a search runs and judges its scenarios.
struct Stage {
  RehearsalOptions rehearsal;
  // Called first in each child process.
  std::function<void()> prepare;
  // A step that computes for longer, and for 5 ms more with each record, has hung.
  std::chrono::milliseconds patience = std::chrono::seconds(30);
};

// Gives a finished rehearsal. It must do the same each time that it is called.
using Play = std::function<std::unique_ptr<Rehearsal>(const RehearsalOptions&)>;

struct Trial {
  std::optional<Failure> failure;
  // What was run, if that was wanted.
  std::optional<Scenario> scenario;
  // A measure of the work, which is the same on any machine.
  std::int64_t turns = 0;
};

// Neither failure nor scenario if Ctrl-C cut it short. `base` gives the topology. Throws what
// `play` throws.
Trial try_alone(const Scenario& base, const Stage& stage, const Play& play,
                const std::function<bool(const std::optional<Failure>&)>& wanted);

// Does `work` in a child process. Null if that was still running a while after Ctrl-C. Throws what
// `work` throws.
std::unique_ptr<Child> run_to_end(const std::function<void()>& prepare,
                                  const std::function<void(const ToParent&)>& work);
void send_failure(const std::optional<Failure>& failure, const ToParent& parent);
// The one that it sent, or its death.
std::optional<Failure> failure_of(const Child& child);

// What `weir replay` makes of a scenario.
struct Telling {
  std::optional<Failure> failure;
  std::vector<std::string> story;
  // A line for each record of each output topic.
  std::vector<std::string> outputs;
  // A second run in the same process goes differently.
  bool remembers = false;
};

// Nothing if Ctrl-C cut it short.
std::optional<Telling> tell_alone(const Scenario& scenario, const Stage& stage);

// For a child process: the stage's options, with a watch on the time that each step takes.
RehearsalOptions watched(const Stage& stage);

// For a child process that replays a counterexample: ends it if it hangs, as the search did.
void watch_for_saved_hang(const Scenario& scenario);

std::string counterexample_name(const std::string& property);

Failure failure_from(const Death& death);

}  // namespace weir
