#include "search/jobs.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <memory>
#include <new>
#include <system_error>
#include <vector>

#include "process/interruption.hpp"
#include "scenario/times.hpp"

namespace weir {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;
using Run = std::function<Play(std::int64_t)>;

// Lives in memory that the processes share.
struct JobBoard {
  struct Job {
    Coverage coverage;
    std::int64_t current = 0;
  };

  std::atomic<std::int64_t> next = 0;
  std::atomic<std::int64_t> done = 0;
  // No run from this number on is begun.
  std::atomic<std::int64_t> end = 0;
  std::array<Job, max_jobs> jobs;

  void end_at(std::int64_t number) {
    for (std::int64_t known = end; number < known && !end.compare_exchange_weak(known, number);) {
    }
  }
};
static_assert(std::atomic<std::int64_t>::is_always_lock_free);

constexpr char property_tag = 'p';
constexpr char message_tag = 'm';

std::shared_ptr<JobBoard> make_board() {
  void* memory =
      mmap(nullptr, sizeof(JobBoard), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  return {new (memory) JobBoard, [](JobBoard* board) { munmap(board, sizeof(JobBoard)); }};
}

std::optional<Failure> play_once(const Play& play, const Stage& stage, Coverage& coverage) {
  // Counted first, since the process may not live through it.
  ++coverage.runs;
  try {
    const std::unique_ptr<Rehearsal> rehearsal = play(watched(stage));
    Coverage covered = coverage_of(*rehearsal);
    covered.runs = 0;
    coverage += covered;
    return rehearsal->run().failure();
  } catch (const std::exception& error) {
    return Failure{"error", "", error.what()};
  }
}

void work(JobBoard& board, JobBoard::Job& job, const Stage& stage, const Run& run,
          const ToParent& parent) {
  if (stage.prepare) stage.prepare();
  while ((job.current = board.next++) < board.end) {
    const std::optional<Failure> failure = play_once(run(job.current), stage, job.coverage);
    ++board.done;
    if (!failure) continue;
    board.end_at(job.current);
    parent.send(message_tag, failure->message);
    parent.send(property_tag, failure->property);
    return;
  }
}

std::optional<Failure> failure_of(const Child& child) {
  if (const std::optional<Death>& death = child.death()) return failure_from(*death);
  const std::string* property = child.find(property_tag);
  if (property == nullptr) return std::nullopt;
  return Failure{*property, "", *child.find(message_tag)};
}

}  // namespace

std::chrono::milliseconds parse_time_budget(std::string_view text) {
  const bool has_unit = text.find_first_not_of("0123456789.") != std::string_view::npos;
  const Duration budget = parse_duration(std::string(text) + (has_unit ? "" : "s"));
  if (budget.count() <= 0) throw Error("a time budget must be above 0");
  return budget;
}

Sweep sweep(const Effort& effort, const Stage& stage, const Run& run,
            const std::function<void(std::int64_t)>& progress) {
  const std::shared_ptr<JobBoard> board = make_board();
  board->end = effort.runs;
  std::vector<std::unique_ptr<Child>> owned;
  std::vector<Child*> children;
  while (std::ssize(children) < std::clamp(effort.jobs, 1, max_jobs)) {
    JobBoard::Job& job = board->jobs.at(children.size());
    owned.push_back(std::make_unique<Child>(
        [&](const ToParent& parent) { work(*board, job, stage, run, parent); },
        Child::Voice::muted));
    children.push_back(owned.back().get());
  }

  Sweep result;
  const auto start = Steady::now();
  for (auto calm_at = start; !std::ranges::all_of(children, &Child::ended);) {
    Child::listen(children, 50ms);
    if (Interruption::signal() == 0) calm_at = Steady::now();
    if (Steady::now() - calm_at > 1s) break;
    const bool out_of_time = effort.time && std::chrono::duration_cast<std::chrono::milliseconds>(
                                                Steady::now() - start) >= *effort.time;
    // However short the time, the first run is done.
    if (Interruption::signal() != 0 || out_of_time) board->end_at(1);
    for (std::size_t i = 0; i < children.size(); ++i) {
      const std::optional<Failure> failure = failure_of(*children[i]);
      const std::int64_t number = board->jobs.at(i).current;
      if (!failure || number >= result.first_failed.value_or(effort.runs)) continue;
      board->end_at(number);
      result.first_failed = number;
      result.failure = *failure;
    }
    progress(board->done);
  }
  owned.clear();
  for (const JobBoard::Job& job : board->jobs) result.coverage += job.coverage;
  return result;
}

}  // namespace weir
