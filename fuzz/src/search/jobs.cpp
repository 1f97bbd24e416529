#include "search/jobs.hpp"

#include <algorithm>
#include <atomic>

#include <memory>

#include <vector>

#include "document/times.hpp"
#include "kernel/interruption.hpp"
#include "kernel/shared_memory.hpp"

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

  void end_at(std::int64_t number) {
    for (std::int64_t known = end; number < known && !end.compare_exchange_weak(known, number);) {
    }
  }
};
static_assert(std::atomic<std::int64_t>::is_always_lock_free);

std::optional<run::Failure> play_once(const NumberedRun& run, std::int64_t number,
                                      std::size_t job) {
  try {
    return run(number, job);
  } catch (const std::exception& error) {
    return run::Failure{"error", "", error.what()};
  }
}

void work(JobQueue& queue, std::size_t job, const NumberedRun& run,
          const kernel::ToParent& parent) {
  std::int64_t& number = queue.current.at(job);
  while ((number = queue.next++) < queue.end) {
    const std::optional<run::Failure> failure = play_once(run, number, job);
    ++queue.done;
    if (!failure) continue;
    queue.end_at(number);
    process::send_failure(failure, parent);
    return;
  }
}

}  // namespace

std::chrono::milliseconds parse_time_budget(std::string_view text) {
  const bool has_unit = text.find_first_not_of("0123456789.") != std::string_view::npos;
  const Duration budget = document::parse_duration(std::string(text) + (has_unit ? "" : "s"));
  if (budget.count() <= 0) throw Error("a time budget must be above 0");
  return budget;
}

FirstFailure find_first_failure(const Effort& effort, const std::function<void()>& prepare,
                                const NumberedRun& run,
                                const std::function<void(std::int64_t)>& progress) {
  const auto queue = kernel::share_with_children<JobQueue>();
  queue->end = effort.runs;
  std::vector<std::unique_ptr<kernel::Child>> owned;
  std::vector<kernel::Child*> children;
  while (std::ssize(children) < std::clamp(effort.jobs, 1, max_jobs)) {
    owned.push_back(std::make_unique<kernel::Child>(
        [&](const kernel::ToParent& parent) {
          if (prepare) prepare();
          work(*queue, children.size(), run, parent);
        },
        kernel::Child::Output::discarded));
    children.push_back(owned.back().get());
  }

  FirstFailure result;
  const auto start = Steady::now();
  for (auto calm_at = start; !std::ranges::all_of(children, &kernel::Child::ended);) {
    kernel::Child::listen(children, 50ms);
    if (kernel::Interruption::signal() == 0) calm_at = Steady::now();
    if (Steady::now() - calm_at > 1s) break;
    const bool out_of_time = effort.time && std::chrono::duration_cast<std::chrono::milliseconds>(
                                                Steady::now() - start) >= *effort.time;
    // However short the time, the first run is done.
    if (kernel::Interruption::signal() != 0 || out_of_time) queue->end_at(1);
    for (std::size_t i = 0; i < children.size(); ++i) {
      const std::optional<run::Failure> failure = process::failure_of(*children[i]);
      const std::int64_t number = queue->current.at(i);
      if (!failure || number >= result.number.value_or(effort.runs)) continue;
      queue->end_at(number);
      result = {number, *failure};
    }
    progress(queue->done);
  }
  return result;
}

Sweep sweep(const Effort& effort, const process::Stage& stage,
            const std::function<process::Play(std::int64_t)>& run,
            const std::function<void(std::int64_t)>& progress) {
  const auto by_job = kernel::share_with_children<std::array<Coverage, max_jobs>>();
  const auto play = [&](std::int64_t number, std::size_t job) {
    // Counted first, since the process may not live through it.
    ++by_job->at(job).runs;
    const std::unique_ptr<process::TrialRun> trial_run = run(number)(process::watched(stage));
    Coverage covered = coverage_of(*trial_run);
    covered.runs = 0;
    by_job->at(job) += covered;
    return trial_run->run().failure();
  };
  Sweep result{.first = find_first_failure(effort, stage.prepare, play, progress)};
  for (const Coverage& coverage : *by_job) result.coverage += coverage;
  return result;
}

}  // namespace weir::searching
