#include "search/explorer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "checkers/evidence/property.hpp"
#include "kernel/interruption.hpp"
#include "kernel/progress_line.hpp"
#include "search/fault_schedule.hpp"
#include "shrink/reductions.hpp"
#include "topology/lint.hpp"

namespace weir::searching {
namespace {

using Steady = std::chrono::steady_clock;

// The first few too, since a static variable may change only once.
bool is_run_twice(std::int64_t number) { return number < 5 || number % 50 == 0; }

double seconds_since(Steady::time_point start) {
  return std::chrono::duration<double>(Steady::now() - start).count();
}

void require_sound(const std::vector<InputRecord>& records, const Graph& graph) {
  const std::vector<std::string> sources = external_sources(graph);
  for (const InputRecord& record : records) {
    if (std::ranges::count(sources, record.topic) == 0) {
      throw document::ScenarioError(fmt::format(
          "a record was generated for '{}', which the topology does not read", record.topic));
    }
    if (record.timestamp.value_or(0) < 0 || record.partition.value_or(0) < 0) {
      throw document::ScenarioError(fmt::format(
          "a record with a negative timestamp or partition was generated for '{}'", record.topic));
    }
  }
}

bool is_same(const std::optional<run::Failure>& told, const run::Failure& found) {
  return told && told->property == found.property;
}

class Explorer {
 public:
  explicit Explorer(const Search& search)
      : search_(search),
        variation_(search.base, search.freedom),
        layout_(layout_for(variation_.typical(), search.base.topology())) {}

  SearchResult run() {
    fmt::print(stderr, "{}",
               lint_text(lint(layout_.graph(), search_.base.config,
                              search_.base.checks.waive_key_ownership)));
    const Sweep swept = sweep(
        search_.effort, search_.stage, [this](std::int64_t number) { return play(number); },
        [this](std::int64_t done) { show_progress(done); });
    SearchResult result{.coverage = swept.coverage};
    if (swept.first.number) result.finding = pursue(*swept.first.number, swept.first.failure);
    result.never_reached = never_reached(result.coverage, layout_, without());
    if (checkers::asks_for(search_.base.checks, Property::effects_once) &&
        result.coverage.effect_calls == 0)
      result.never_reached.emplace_back(
          "no weir::Effect was ever called, so effects_once saw nothing");
    result.seconds = seconds_since(start_);
    result.interrupted_by = kernel::Interruption::signal();
    return result;
  }

  process::Trial try_run(std::int64_t number) const {
    return process::try_alone(search_.base, search_.stage, play(number),
                              [](const std::optional<run::Failure>&) { return true; });
  }

 private:
  // Partitions are added only if the test has left all of their numbers open.
  Moves without() const {
    Moves moves = search_.without;
    if (search_.freedom.partitions.size() < search_.base.topics.size())
      moves.set(index_of(Move::add_partitions));
    return moves;
  }

  // Depends on nothing but the search and the number, so any process can do it, and do it again.
  process::Play play(std::int64_t number) const {
    return [this, number](const process::TrialRunOptions& options) {
      Random random(Random(search_.seed).next() ^
                    Random(~static_cast<std::uint64_t>(number)).next());
      format::Scenario base = variation_.draw(random);
      std::vector<InputRecord> records = search_.inputs(random);
      require_sound(records, layout_.graph());
      format::fit_partitions(records, base);
      auto trial_run = std::make_unique<process::TrialRun>(std::move(base), options);
      play_fault_schedule(*trial_run, records, random, without());
      trial_run->finish();
      if (is_run_twice(number)) trial_run->check_repeatable();
      return trial_run;
    };
  }

  void show_progress(std::int64_t done) {
    const double seconds = seconds_since(start_);
    progress_.show(
        fmt::format("{} runs{} in {:.0f} s, {:.0f} a second; Ctrl-C stops", done,
                    search_.effort.time ? "" : fmt::format(" of {}", search_.effort.runs), seconds,
                    static_cast<double>(done) / seconds));
  }

  Finding pursue(std::int64_t number, const run::Failure& seen) {
    process::Trial alone = try_run(number);
    if (!alone.scenario) {
      throw Error(fmt::format("run {} failed, and could not be done again to save it. {}: {}",
                              number + 1, seen.property, seen.message));
    }
    Finding finding{.run = number + 1,
                    .steps_before_shrinking = alone.scenario->steps.size(),
                    .records_before_shrinking = format::record_count(*alone.scenario)};
    if (!alone.failure) return unsteady(std::move(finding), std::move(*alone.scenario), seen);

    const shrink::Counterexample whole{std::move(*alone.scenario), std::move(*alone.failure)};
    const shrink::Shrinking how{
        variation_.open_keys(), search_.reshapes_input, search_.keeps_partitions, search_.without,
        [&](const format::Scenario& best) {
          progress_.show(fmt::format("run {} failed; shrunk to {} steps and {} records so far",
                                     number + 1, best.steps.size(), format::record_count(best)));
        }};
    for (const shrink::Counterexample& found : {shrink::shrink(whole, search_.stage, how), whole}) {
      const std::optional<process::Telling> telling =
          process::tell_alone(found.scenario, search_.stage);
      if (telling && !is_same(telling->failure, found.failure)) continue;
      finding.counterexample = found;
      finding.telling = telling.value_or(process::Telling());
      return finding;
    }
    return unsteady(std::move(finding), whole.scenario, whole.failure);
  }

  // For a failure that a new process does not meet again.
  Finding unsteady(Finding finding, format::Scenario scenario, const run::Failure& seen) const {
    if (!checkers::asks_for(scenario.checks, Property::deterministic))
      scenario.checks.require.push_back(Property::deterministic);
    finding.telling = process::tell_alone(scenario, search_.stage).value_or(process::Telling());
    finding.counterexample = {
        std::move(scenario),
        {std::string(checkers::to_string(Property::deterministic)), "process",
         fmt::format("run {} failed once, but not when it was done again in a new process, so its "
                     "scenario may pass. Does a function keep state in a static variable, or read "
                     "a clock or randomness? The failure was {}: {}",
                     finding.run, seen.property, seen.message)}};
    return finding;
  }

  const Search& search_;
  const kernel::Interruption interruption_;
  const Steady::time_point start_ = Steady::now();
  Variation variation_;
  Layout layout_;
  kernel::ProgressLine progress_;
};

}  // namespace

Freedom full_freedom(const format::Scenario& base) {
  Freedom freedom{.config = true, .instances = true};
  for (const auto& [name, topic] : base.topics) freedom.partitions.insert(name);
  return freedom;
}

SearchResult explore(const Search& search) { return Explorer(search).run(); }

std::optional<format::Scenario> scenario_of_run(const Search& search, std::int64_t number) {
  return Explorer(search).try_run(number).scenario;
}

}  // namespace weir::searching
