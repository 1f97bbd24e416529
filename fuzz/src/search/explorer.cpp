#include "search/explorer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "checkers/evidence/property.hpp"
#include "choices/random_ids.hpp"
#include "guide/watcher.hpp"
#include "kernel/interruption.hpp"
#include "kernel/progress_line.hpp"
#include "search/fault_schedule.hpp"
#include "search/upgrades.hpp"
#include "topology/lint.hpp"
#include "weir/loop_registry.hpp"

namespace weir::searching {
namespace {

using Steady = std::chrono::steady_clock;

constexpr std::size_t most_watched_records = 5000;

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
    const Sweep swept = search();
    SearchResult result{swept.coverage, process::counted_faults(search_.base),
                        search_.base.loops != nullptr};
    result.system_uses = swept.system_uses;
    result.first_warning = swept.first_warning;
    if (swept.failed) result.finding = investigate(*swept.failed);
    result.never_reached = never_reached(result.coverage, search_.base, layouts_, without());
    if (has_probes_ && !swept.failed && kernel::Interruption::signal() == 0)
      result.lines_never_reached = weir_probes()->lines_never_reached();
    result.invariant_never_checked = !swept.failed && kernel::Interruption::signal() == 0 &&
                                     has_invariant() && swept.coverage.invariants_checked == 0;
    result.seconds = seconds_since(start_);
    result.interrupted_by = kernel::Interruption::signal();
    return result;
  }

  guide::Guide first_guide() const { return {search_.seed, search_.guided}; }

  process::Trial try_run(std::int64_t number, const choices::Tape& planned) const {
    const auto again = [&](const process::TrialRunOptions& options) {
      choices::Tape tape = planned;
      return play(number, tape, draw_input(tape), options, nullptr);
    };
    return process::try_alone(search_.base, search_.settings, again,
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

  Sweep search() {
    const auto sweep_for = [this](const Effort& effort) {
      return sweep(effort, first_guide(), std::bind_front(&Explorer::play_watched, this),
                   [this](std::int64_t done) { show_progress(done); });
    };
    if (weir_probes == nullptr) return sweep_for(search_.effort);
    // Reading the program's debug information takes longer than finding most mistakes.
    Effort first = search_.effort;
    first.runs = std::min(first.runs, guide::first_plain_runs);
    if (Sweep swept = sweep_for(first); swept.failed || kernel::Interruption::signal() != 0)
      return swept;
    weir_probes()->begin_search();
    has_probes_ = true;
    return sweep_for(search_.effort);
  }

  bool has_invariant() const {
    return search_.base.loops ? bool{search_.base.loops->invariant}
                              : bool{search_.settings.trial_run.run.invariant};
  }

  choices::Input draw_input(choices::Tape& tape) const {
    choices::Input input = choices::draw_input(search_.inputs, tape);
    if (tape.is_mutated) {
      if (!ids_) ids_.emplace(search_.inputs);
      ids_->make_unique(tape, input);
    }
    require_sound(input.records, sources_);
    return input;
  }

  format::Scenario draw_cluster(choices::Tape& tape) const {
    Random fresh = fresh_numbers(tape, choices::Section::cluster);
    choices::Reader reader(tape.cluster, fresh);
    Random random(reader);
    format::Scenario scenario = variation_.draw(random, tape.fewest_partitions);
    if (!search_.settings.trial_run.upgrade) return scenario;
    // The other runs have all the checks, some of which cannot follow an upgrade.
    if (!tape.starts_with_previous) tape.starts_with_previous = !fresh.one_in(3);
    return *tape.starts_with_previous ? starting_with_previous(std::move(scenario)) : scenario;
  }

  // Depends on nothing but the search and the tape, so any process can do it again.
  std::unique_ptr<process::TrialRun> play(std::int64_t number, choices::Tape& tape,
                                          choices::Input input, process::TrialRunOptions options,
                                          guide::Watcher* watcher) const {
    format::Scenario base = draw_cluster(tape);
    format::fit_partitions(input.records, base);
    while (watcher != nullptr && options.run.followers.size() < layouts_.size())
      options.run.followers.push_back(watcher->add_follower());
    auto trial_run = std::make_unique<process::TrialRun>(std::move(base), std::move(options));
    if (watcher != nullptr && has_probes_) watcher->listen();
    play_fault_schedule(*trial_run, input, tape, without());
    trial_run->finish([&] {
      if (watcher != nullptr) watcher->stop_listening();
    });
    if (is_run_twice(number)) trial_run->check_repeatable();
    return trial_run;
  }

  Outcome play_watched(std::int64_t number, guide::Plan plan, const guide::Guide& guide) const {
    const process::TrialRunOptions options = watched(search_.settings);
    choices::Input input = draw_input(plan.tape);
    // Each run of a large file has much the same features, and to keep it would cost much memory.
    const bool is_watched = input.records.size() <= most_watched_records;
    guide::Watcher watcher(std::span(input.records).first(is_watched ? input.records.size() : 0));
    try {
      const auto trial_run =
          play(number, plan.tape, input, options, is_watched ? &watcher : nullptr);
      const auto turns = static_cast<std::int64_t>(trial_run->run().world().turns());
      Outcome outcome{trial_run->failure(), coverage_of(*trial_run),
                      guide.lesson_of(std::move(plan), std::move(input), watcher, turns),
                      system_uses_in(trial_run->run())};
      if (outcome.coverage.runs_with_warnings > 0)
        outcome.warning = trial_run->run().judge().warnings().front();
      return outcome;
    } catch (const document::ScenarioError& error) {
      // The search's own doing, if it has made the run longer than the generators would.
      if (!run::is_past_a_limit(error) || (!plan.lead && plan.tape.long_run == 0)) throw;
      return {.lesson = {plan.lead, std::ssize(input.records), watcher.work()}};
    }
  }

  void show_progress(std::int64_t done) {
    const double seconds = seconds_since(start_);
    progress_.show(
        fmt::format("{} runs{} in {:.0f} s, {:.0f} a second; Ctrl-C stops", done,
                    search_.effort.time ? "" : fmt::format(" of {}", search_.effort.runs), seconds,
                    static_cast<double>(done) / seconds));
  }

  Finding investigate(const FailedRun& failed) {
    const std::int64_t number = failed.number;
    const checkers::Failure& seen = failed.failure;
    process::Trial alone = try_run(number, failed.tape);
    if (!alone.scenario) {
      throw Error(fmt::format("run {} failed, and could not be done again to save it. {}: {}",
                              number + 1, seen.property, seen.message));
    }
    Finding finding{.run = number + 1,
                    .steps_before_shrinking = alone.scenario->steps.size(),
                    .records_before_shrinking = format::record_count(*alone.scenario)};
    if (!alone.failure) return flaky(std::move(finding), std::move(*alone.scenario), seen);

    const shrink::Counterexample whole =
        without_needless_upgrade({std::move(*alone.scenario), std::move(*alone.failure)});
    std::vector<std::vector<std::string>> open_keys;
    while (open_keys.size() < search_.base.applications.size())
      open_keys.push_back(variation_.open_keys(open_keys.size()));
    const shrink::Shrinking how{
        open_keys,
        search_.reshapes_input,
        search_.pinned_topics,
        search_.without,
        search_.inputs,
        failed.tape,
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
      finding.settings = shrink::settings_needed_by(found, search_.settings);
      return finding;
    }
    return flaky(std::move(finding), whole.scenario, whole.failure);
  }

  shrink::Counterexample without_needless_upgrade(shrink::Counterexample found) const {
    if (!has_upgrade(found.scenario)) return found;
    const format::Scenario plain = starting_with_next(found.scenario, search_.base);
    process::Trial trial = process::try_alone(
        plain, search_.settings, std::bind_front(process::run_trial, std::cref(plain)),
        [](const std::optional<checkers::Failure>& failure) { return failure.has_value(); });
    if (!trial.failure || !trial.scenario) return found;
    return {std::move(*trial.scenario), std::move(*trial.failure)};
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
                     "scenario may pass. Does a function keep state in a static variable? The "
                     "failure was {}: {}",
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
  bool has_probes_ = false;
  // Made in each child process that needs it, as that runs the generators.
  mutable std::optional<choices::RandomIds> ids_;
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

std::optional<format::Scenario> first_run_of(const Search& search) {
  const Explorer explorer(search);
  return explorer.try_run(0, explorer.first_guide().plan(0).tape).scenario;
}

}  // namespace weir::searching
