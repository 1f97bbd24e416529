#include "search/jobs.hpp"

#include <algorithm>
#include <atomic>
#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "choices/packing.hpp"
#include "document/times.hpp"
#include "kernel/interruption.hpp"
#include "kernel/shared_memory.hpp"
#include "run/assertions.hpp"

namespace weir::searching {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

constexpr char tape_tag = 'B';
constexpr char lesson_tag = 'L';
constexpr char system_use_tag = 'U';
constexpr char warning_tag = 'w';

// Lives in memory that the processes share.
struct Shared {
  std::atomic<std::int64_t> done = 0;
  // No run from this number on is begun.
  std::atomic<std::int64_t> end = 0;
  // By job.
  std::array<Coverage, max_jobs> coverage{};

  void end_at(std::int64_t number) {
    for (std::int64_t known = end; number < known && !end.compare_exchange_weak(known, number);) {
    }
  }
};
static_assert(std::atomic<std::int64_t>::is_always_lock_free);

// Runs that one new process does in order. It knows the lessons of its own runs, and those of all
// batches but the few just before it. None of that depends on the number of jobs.
struct Batch {
  std::int64_t first = 0;
  std::size_t job = 0;
  std::unique_ptr<kernel::Child> process;

  // Both grow, so that guidance is quick at first, and a long search can keep many jobs busy.
  std::int64_t end() const { return first + std::clamp<std::int64_t>(first / 50, 20, 200); }
  std::size_t most_unheard() const {
    return static_cast<std::size_t>(std::min<std::int64_t>(1 + first / 400, max_jobs));
  }
};

class Sweeper {
 public:
  Sweeper(const Effort& effort, guide::Guide guide, const PlayPlan& play)
      : effort_(effort), guide_(std::move(guide)), play_(play) {
    shared_->end = effort.runs;
    for (int job = std::clamp(effort.jobs, 1, max_jobs); job-- > 0;)
      idle_jobs_.push_back(static_cast<std::size_t>(job));
  }

  Sweep run(const std::function<void(std::int64_t)>& progress) {
    const auto start = Steady::now();
    // After Ctrl-C, runs get a second to end.
    for (auto calm_at = start;
         kernel::Interruption::signal() == 0 || Steady::now() - calm_at < 1s;) {
      while (start_next()) {
      }
      if (running_.empty()) break;
      listen();
      progress(shared_->done);
      if (kernel::Interruption::signal() == 0) calm_at = Steady::now();
      const bool out_of_time =
          effort_.time && std::chrono::duration_cast<std::chrono::milliseconds>(
                              Steady::now() - start) >= *effort_.time;
      // However short the time, the first run is done.
      if (kernel::Interruption::signal() != 0 || out_of_time) shared_->end_at(1);
    }
    for (const Coverage& coverage : shared_->coverage) result_.coverage += coverage;
    return std::move(result_);
  }

 private:
  bool start_next() {
    Batch batch{next_};
    if (idle_jobs_.empty() || batch.first >= shared_->end) return false;
    for (; unheard_.size() > batch.most_unheard(); unheard_.pop_front()) {
      if (!unheard_.front().process->ended()) return false;
      for (const auto& [tag, text] : unheard_.front().process->messages()) {
        if (tag == lesson_tag) guide_.learn(choices::unpacked<guide::Lesson>(text));
      }
    }
    batch.job = idle_jobs_.back();
    idle_jobs_.pop_back();
    batch.process = std::make_unique<kernel::Child>(
        [&](const kernel::ToParent& parent) { work(batch, parent); },
        kernel::Child::Output::discarded);
    next_ = batch.end();
    running_.push_back(&unheard_.emplace_back(std::move(batch)));
    return true;
  }

  void work(const Batch& batch, const kernel::ToParent& parent) {
    run::assertions().intercept();
    bool has_warned = false;
    Coverage& coverage = shared_->coverage.at(batch.job);
    for (std::int64_t number = batch.first; number < std::min(batch.end(), shared_->end.load());
         ++number) {
      guide::Plan plan = guide_.plan(number);
      // These two come first, since the process may not live through the run.
      parent.send(tape_tag, choices::packed(plan.tape));
      ++coverage.runs;
      Outcome outcome = play(number, std::move(plan));
      coverage += outcome.coverage;
      for (const std::string& use : outcome.system_uses) {
        if (result_.system_uses.insert(use).second) parent.send(system_use_tag, use);
      }
      if (!outcome.warning.empty() && !std::exchange(has_warned, true))
        parent.send(warning_tag, outcome.warning);
      ++shared_->done;
      if (outcome.failure) {
        shared_->end_at(number);
        return process::send_failure(outcome.failure, parent);
      }
      parent.send(lesson_tag, choices::packed(outcome.lesson));
      guide_.learn(std::move(outcome.lesson));
    }
  }

  Outcome play(std::int64_t number, guide::Plan plan) const try {
    return play_(number, std::move(plan), guide_);
  } catch (const std::exception& error) {
    return {checkers::Failure{"error", "", error.what()}};
  }

  void listen() {
    std::vector<kernel::Child*> processes;
    processes.reserve(running_.size());
    for (const Batch* batch : running_) processes.push_back(batch->process.get());
    kernel::Child::listen(processes, 50ms);
    std::erase_if(running_, [&](const Batch* batch) {
      if (!batch->process->ended()) return false;
      idle_jobs_.push_back(batch->job);
      for (const auto& [tag, text] : batch->process->messages()) {
        if (tag == system_use_tag) result_.system_uses.insert(text);
        if (tag != warning_tag || batch->first > first_warned_) continue;
        first_warned_ = batch->first;
        result_.first_warning = text;
      }
      note_failure(*batch);
      return true;
    });
  }

  void note_failure(const Batch& batch) {
    const std::optional<checkers::Failure> failure = process::failure_of(*batch.process);
    if (!failure) return;
    const std::int64_t number =
        batch.first +
        std::ranges::count(batch.process->messages(), lesson_tag, &kernel::Child::Message::tag);
    const std::string* tape = batch.process->find(tape_tag);
    if (tape == nullptr) throw Error("a search's process cannot start: " + failure->message);
    if (result_.failed && result_.failed->number < number) return;
    shared_->end_at(number);
    result_.failed = {number, choices::unpacked<choices::Tape>(*tape), *failure};
  }

  const Effort& effort_;
  guide::Guide guide_;
  const PlayPlan& play_;
  std::shared_ptr<Shared> shared_ = kernel::share_with_children<Shared>();
  std::vector<std::size_t> idle_jobs_;
  std::int64_t next_ = 0;
  std::int64_t first_warned_ = max_runs;
  // The batches whose lessons the guide has not had, in order.
  std::deque<Batch> unheard_;
  std::vector<const Batch*> running_;
  Sweep result_;
};

}  // namespace

std::chrono::milliseconds parse_time_budget(std::string_view text) {
  const bool has_unit = text.find_first_not_of("0123456789.") != std::string_view::npos;
  const Duration budget = document::parse_duration(std::string(text) + (has_unit ? "" : "s"));
  if (budget.count() <= 0) throw Error("a time budget must be above 0");
  return budget;
}

Sweep sweep(const Effort& effort, guide::Guide guide, const PlayPlan& play,
            const std::function<void(std::int64_t)>& progress) {
  return Sweeper(effort, std::move(guide), play).run(progress);
}

}  // namespace weir::searching
