#include "search/jobs.hpp"

#include <algorithm>
#include <atomic>

#include <memory>

#include <vector>

#include "document/times.hpp"
#include "kernel/interruption.hpp"
#include "kernel/shared_memory.hpp"
#include "run/assertions.hpp"

namespace weir::searching {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

// Lives in memory that the processes share.
struct JobQueue {
  std::atomic<std::int64_t> next = 0;
  std::atomic<std::int64_t> done = 0;
  // No run from this number on is begun.
  std::atomic<std::int64_t> end = 0;
  // The run that each job is at.
  std::array<std::int64_t, max_jobs> current{};
  std::array<Coverage, max_jobs> coverage{};

  void end_at(std::int64_t number) {
    for (std::int64_t known = end; number < known && !end.compare_exchange_weak(known, number);) {
    }
  }
};
static_assert(std::atomic<std::int64_t>::is_always_lock_free);

// Each simulated crash of a poll loop leaks what it had allocated, so a job's process is replaced.
constexpr int runs_per_process = 1'000;

std::optional<checkers::Failure> play_once(const process::Play& play,
                                           const process::TrialSettings& settings,
                                           Coverage& coverage) {
  try {
    // Counted first, since the process may not live through it.
    ++coverage.runs;
    const std::unique_ptr<process::TrialRun> run = play(watched(settings));
    coverage += coverage_of(run->run());
    return run->run().failure();
  } catch (const std::exception& error) {
    return checkers::Failure{"error", "", error.what()};
  }
}

}  // namespace

std::chrono::milliseconds parse_time_budget(std::string_view text) {
  const bool has_unit = text.find_first_not_of("0123456789.") != std::string_view::npos;
  const Duration budget = document::parse_duration(std::string(text) + (has_unit ? "" : "s"));
  if (budget.count() <= 0) throw Error("a time budget must be above 0");
  return budget;
}

Sweep sweep(const Effort& effort, const process::TrialSettings& settings,
            const std::function<process::Play(std::int64_t)>& run,
            const std::function<void(std::int64_t)>& progress) {
  const auto queue = kernel::share_with_children<JobQueue>();
  queue->end = effort.runs;
  const auto work = [&](std::size_t job, const kernel::ToParent& parent) {
    run::assertions().intercept();
    std::int64_t& number = queue->current.at(job);
    for (int left = runs_per_process; left > 0 && (number = queue->next++) < queue->end; --left) {
      const auto failure = play_once(run(number), settings, queue->coverage.at(job));
      ++queue->done;
      if (!failure) continue;
      queue->end_at(number);
      return process::send_failure(failure, parent);
    }
  };

  Sweep result;
  std::vector<std::unique_ptr<kernel::Child>> jobs(
      static_cast<std::size_t>(std::clamp(effort.jobs, 1, max_jobs)));
  const auto start = Steady::now();
  // After Ctrl-C, runs get a second to end.
  for (auto calm_at = start; kernel::Interruption::signal() == 0 || Steady::now() - calm_at < 1s;) {
    std::vector<kernel::Child*> running;
    for (std::size_t job = 0; job < jobs.size(); ++job) {
      const auto failure = jobs[job] ? process::failure_of(*jobs[job]) : std::nullopt;
      if (const std::int64_t number = queue->current.at(job);
          failure && number < result.failed_run.value_or(effort.runs)) {
        queue->end_at(number);
        result.failed_run = number;
        result.failure = *failure;
      }
      if ((!jobs[job] || jobs[job]->ended()) && !failure && queue->next < queue->end) {
        jobs[job] = std::make_unique<kernel::Child>(
            [&](const kernel::ToParent& parent) { work(job, parent); },
            kernel::Child::Output::discarded);
      }
      if (jobs[job] && !jobs[job]->ended()) running.push_back(jobs[job].get());
    }
    if (running.empty()) break;
    kernel::Child::listen(running, 50ms);
    progress(queue->done);
    if (kernel::Interruption::signal() == 0) calm_at = Steady::now();
    const bool out_of_time = effort.time && std::chrono::duration_cast<std::chrono::milliseconds>(
                                                Steady::now() - start) >= *effort.time;
    // However short the time, the first run is done.
    if (kernel::Interruption::signal() != 0 || out_of_time) queue->end_at(1);
  }
  for (const Coverage& coverage : queue->coverage) result.coverage += coverage;
  return result;
}

}  // namespace weir::searching
