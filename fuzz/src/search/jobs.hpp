#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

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

struct FirstFailure {
  // The least number whose run failed, threw or ended its process.
  std::optional<std::int64_t> number;
  checkers::Failure failure;
};

struct Sweep {
  FirstFailure first;
  Coverage coverage;
};

// Plays the runs from number 0 on in child processes, until one fails or Ctrl-C comes. `progress`
// hears how many are done, a few times a second.
Sweep sweep(const Effort& effort, const process::Stage& stage,
            const std::function<process::Play(std::int64_t number)>& run,
            const std::function<void(std::int64_t done)>& progress);

}  // namespace weir::searching
