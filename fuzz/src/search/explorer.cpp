#include "search/explorer.hpp"

#include <algorithm>

#include "properties/property.hpp"
#include "search/fault_schedule.hpp"
#include "search/jobs.hpp"

namespace weir {
namespace {

// One run in so many is done twice.
constexpr std::int64_t determinism_sample = 50;

struct Trial {
  Tally tally;
  std::optional<Counterexample> failure;
  std::vector<std::string> varied;
};

std::vector<std::string> vary(Config& config, Random& random) {
  std::vector<std::string> varied;
  const auto choose = [&](const std::string& key, std::initializer_list<const char*> values) {
    const std::size_t choice = random.below(values.size() + 1);
    if (choice == values.size() || config.properties().contains(key)) return;
    config.set(key, values.begin()[choice]);
    varied.push_back(key);
  };
  if (!config.properties().contains("cache.max.bytes.buffering")) {
    choose("statestore.cache.max.bytes", {"0", "1024"});
  }
  choose("commit.interval.ms", {"0", "500"});
  return varied;
}

Tally tally_of(const Rehearsal& rehearsal, std::size_t offered_records) {
  Tally tally{.runs = 1,
              .records = static_cast<std::int64_t>(offered_records),
              .virtual_millis = rehearsal.cluster().now(),
              .runs_with_warnings = rehearsal.run().warnings().empty() ? 0 : 1};
  const auto count = [&](std::string_view kind, bool happened) {
    const auto index = std::ranges::find(fault_kinds, kind) - fault_kinds.begin();
    tally.faults.at(static_cast<std::size_t>(index)) += happened ? 1 : 0;
  };
  for (const Step& step : rehearsal.scenario().steps) {
    const auto* crash = std::get_if<step::Crash>(&step.action);
    count("crash", crash != nullptr);
    count("lost_disk", crash != nullptr && crash->disk == DiskFate::lost);
    count("pause", std::holds_alternative<step::Pause>(step.action));
    count("stop", std::holds_alternative<step::Stop>(step.action));
    count("rebalance", std::holds_alternative<step::Rebalance>(step.action));
    count("compact", std::holds_alternative<step::Compact>(step.action));
  }
  return tally;
}

// Depends on nothing but the search and the number, so any process can do it, and do it again.
Trial run_trial(const Search& search, std::int64_t number) {
  Random random(Random(search.seed).next() ^ Random(~static_cast<std::uint64_t>(number)).next());
  Scenario base = search.base;
  base.seed = random.next() >> 33;
  Trial trial;
  if (search.vary_config) trial.varied = vary(base.config, random);
  const std::vector<InputRecord> records = search.inputs(random);

  Rehearsal rehearsal(std::move(base));
  play_fault_schedule(rehearsal, records, random);
  rehearsal.finish();
  trial.tally = tally_of(rehearsal, records.size());
  if (const std::optional<Failure>& failure = rehearsal.run().failure()) {
    trial.failure = {rehearsal.scenario(), *failure};
    return trial;
  }

  const std::string deterministic(to_string(Property::deterministic));
  const bool required = std::ranges::count(search.base.require, deterministic) > 0;
  if ((required || number % determinism_sample == 0) &&
      run_scenario(rehearsal.scenario())->cluster().trace_hash() !=
          rehearsal.cluster().trace_hash()) {
    trial.failure = {rehearsal.scenario(), not_deterministic()};
    if (!required) trial.failure->scenario.require.push_back(deterministic);
  }
  return trial;
}

}  // namespace

Tally& Tally::operator+=(const Tally& other) {
  runs += other.runs;
  records += other.records;
  virtual_millis += other.virtual_millis;
  runs_with_warnings += other.runs_with_warnings;
  for (std::size_t kind = 0; kind < faults.size(); ++kind) faults.at(kind) += other.faults.at(kind);
  return *this;
}

SearchResult explore(const Search& whole_search) {
  Search search = whole_search;
  search.base.steps.clear();

  SearchResult result;
  std::optional<Trial> failed;
  const auto passes = [&](std::int64_t number, Tally& tally) {
    Trial trial = run_trial(search, number);
    tally += trial.tally;
    if (!trial.failure) return true;
    failed = std::move(trial);
    return false;
  };
  const std::optional<std::int64_t> first =
      first_to_fail(search.runs, search.jobs, passes, result.tally);
  // If it failed in a child process, it is not known here yet.
  if (Tally ignored; first && !failed && passes(*first, ignored)) {
    throw Error(
        "run " + std::to_string(*first + 1) +
        " failed in one process and passed in another. Does a function keep state in a static "
        "variable?");
  }
  if (failed && failed->failure) {
    result.steps_before_shrinking = failed->failure->scenario.steps.size();
    result.records_before_shrinking = produced_records(failed->failure->scenario).size();
    result.counterexample = shrink(std::move(*failed->failure), failed->varied);
  }
  return result;
}

}  // namespace weir
