#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string_view>

#include "guide/guide.hpp"
#include "process/trial.hpp"
#include "search/coverage.hpp"

namespace weir::searching {

constexpr int max_jobs = 256;
constexpr std::int64_t max_runs = 1'000'000'000;

// A search ends at whichever comes first.
struct Effort {
  std::int64_t runs = 1000;
  std::optional<std::chrono::milliseconds> time;
  int jobs = 1;
};

// A duration with its unit, or a number of seconds. Throws Error.
std::chrono::milliseconds parse_time_budget(std::string_view text);

struct Outcome {
  std::optional<checkers::Failure> failure;
  Coverage coverage;
  guide::Lesson lesson;
  // Which nodes have read the system's clocks, drawn its random numbers or slept.
  std::vector<std::string> system_uses;
  // The first that Coverage has counted.
  std::string warning;
};
// Does the run with that number, in a child process.
using PlayPlan = std::function<Outcome(std::int64_t number, guide::Plan, const guide::Guide&)>;

struct FailedRun {
  std::int64_t number = 0;
  choices::Tape tape;
  checkers::Failure failure;
};

struct Sweep {
  // The first run that failed, threw or ended its process.
  std::optional<FailedRun> failed;
  Coverage coverage;
  std::set<std::string> system_uses;
  // Of the first run that had one.
  std::string first_warning;
};

// Plays the runs from number 0 on in child processes, until one fails or Ctrl-C comes. `progress`
// is told how many are done, a few times a second.
Sweep sweep(const Effort& effort, guide::Guide guide, const PlayPlan& play,
            const std::function<void(std::int64_t done)>& progress);

}  // namespace weir::searching
