#include "search/explorer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "checkers/evidence/property.hpp"
#include "kernel/interruption.hpp"
#include "kernel/progress_line.hpp"
#include "search/fault_schedule.hpp"
#include "topology/lint.hpp"

namespace weir::searching {
namespace {

using Steady = std::chrono::steady_clock;

// The first few too, since a static variable may change only once.
bool is_run_twice(std::int64_t number) { return number < 5 || number % 50 == 0; }

double seconds_since(Steady::time_point start) {
  return std::chrono::duration<double>(Steady::now() - start).count();
}

void require_sound(const std::vector<InputRecord>& records,
                   const std::vector<std::string>& sources) {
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

class Explorer {
 public:
  explicit Explorer(const Search& search)
      : search_(search),
        variation_(search.base, search.freedom),
        layouts_(layouts_for(variation_.typical(), topologies_of(search.base))) {
    for (const Layout& layout : layouts_)
      std::ranges::move(external_sources(layout.graph()), std::back_inserter(sources_));
    for (const auto& [name, topic] : search.base.topics) {
      if (search.base.loops) sources_.push_back(name);
    }
  }

  SearchResult run() {
    for (std::size_t index = 0; index < layouts_.size(); ++index) {
      const format::Application& application = search_.base.applications[index];
      fmt::print(stderr, "{}",
                 lint_text(lint(layouts_[index].graph(), application.config,
                                application.checks.waive_key_ownership)));
    }
    const Sweep swept = sweep(
        search_.effort, search_.settings, [this](std::int64_t number) { return play(number); },
        [this](std::int64_t done) { show_progress(done); });
    SearchResult result{swept.coverage, process::counted_faults(search_.base),
                        search_.base.loops != nullptr};
    if (swept.failed_run) result.finding = investigate(*swept.failed_run, swept.failure);
    result.never_reached = never_reached(result.coverage, search_.base, layouts_, without());
    result.seconds = seconds_since(start_);
    result.interrupted_by = kernel::Interruption::signal();
    return result;
  }

  process::Trial try_run(std::int64_t number) const {
    return process::try_alone(search_.base, search_.settings, play(number),
                              [](const std::optional<checkers::Failure>&) { return true; });
  }

 private:
  // Partitions are added only if the test has left all of their numbers open.
  process::FaultSet without() const {
    process::FaultSet set = search_.without;
    for (const faults::FaultType& type : faults::fault_table) {
      if ((type.required & faults::field::partitions) != 0 &&
          search_.freedom.partitions.size() < search_.base.topics.size())
        set.set(index_of(type.kind));
    }
    return set;
  }

  // Depends on nothing but the search and the number, so any process can do it, and do it again.
  process::Play play(std::int64_t number) const {
    return [this, number](const process::TrialRunOptions& options) {
      Random random(Random(search_.seed).next() ^
                    Random(~static_cast<std::uint64_t>(number)).next());
      format::Scenario base = variation_.draw(random);
      std::vector<InputRecord> records = search_.inputs(random);
      require_sound(records, sources_);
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

  Finding investigate(std::int64_t number, const checkers::Failure& seen) {
    process::Trial alone = try_run(number);
    if (!alone.scenario) {
      throw Error(fmt::format("run {} failed, and could not be done again to save it. {}: {}",
                              number + 1, seen.property, seen.message));
    }
    Finding finding{.run = number + 1,
                    .steps_before_shrinking = alone.scenario->steps.size(),
                    .records_before_shrinking = format::record_count(*alone.scenario)};
    if (!alone.failure) return flaky(std::move(finding), std::move(*alone.scenario), seen);

    const shrink::Counterexample whole{std::move(*alone.scenario), std::move(*alone.failure)};
    std::vector<std::vector<std::string>> open_keys;
    while (open_keys.size() < search_.base.applications.size())
      open_keys.push_back(variation_.open_keys(open_keys.size()));
    const shrink::Shrinking how{
        open_keys, search_.reshapes_input, search_.pinned_topics, search_.without,
        [&](const format::Scenario& best) {
          progress_.show(fmt::format("run {} failed; shrunk to {} steps and {} records so far",
                                     number + 1, best.steps.size(), format::record_count(best)));
        }};
    for (const shrink::Counterexample& found :
         {shrink::shrink(whole, search_.settings, how), whole}) {
      const std::optional<process::Replay> replay =
          process::replay_alone(found.scenario, search_.settings);
      if (replay && (!replay->failure || replay->failure->property != found.failure.property))
        continue;
      finding.counterexample = found;
      finding.replay = replay.value_or(process::Replay());
      return finding;
    }
    return flaky(std::move(finding), whole.scenario, whole.failure);
  }

  // For a failure that a new process does not meet again.
  Finding flaky(Finding finding, format::Scenario scenario, const checkers::Failure& seen) const {
    if (!asks_for(scenario, Property::deterministic))
      scenario.applications.front().checks.require.push_back(Property::deterministic);
    finding.replay = process::replay_alone(scenario, search_.settings).value_or(process::Replay());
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
  std::vector<Layout> layouts_;
  // The topics that records can be produced to.
  std::vector<std::string> sources_;
  kernel::ProgressLine progress_;
};

}  // namespace

Freedom full_freedom(const format::Scenario& base) {
  Freedom freedom{.config = true};
  while (freedom.instances.size() < base.applications.size())
    freedom.instances.insert(freedom.instances.size());
  for (const auto& [name, topic] : base.topics) freedom.partitions.insert(name);
  return freedom;
}

SearchResult explore(const Search& search) { return Explorer(search).run(); }

std::optional<format::Scenario> scenario_of_run(const Search& search, std::int64_t number) {
  return Explorer(search).try_run(number).scenario;
}

}  // namespace weir::searching
