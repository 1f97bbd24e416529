// Runs a search as part of the current GoogleTest test.
#include "weir/property.hpp"
#include "format/workloads.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <random>

#include "base/numbers.hpp"
#include "checkers/evidence/property.hpp"
#include "cluster/driver.hpp"
#include "document/limits.hpp"
#include "format/read.hpp"
#include "search/search_report.hpp"
#include "weir/loop_property.hpp"

namespace weir {
namespace {

namespace fs = std::filesystem;

void pin_cluster(const PropertyTest& test, searching::Search& search) {
  search.freedom = searching::full_freedom(search.base);
  for (const auto& [topic, count] : test.partitions) {
    if (search.freedom.partitions.erase(topic) == 0) {
      throw Error(
          fmt::format("partitions names '{}', which the topology neither reads nor writes", topic));
    }
    if (count < 1 || count > document::max_partitions)
      throw Error(fmt::format("topic '{}' cannot have {} partitions", topic, count));
    search.base.topics.at(topic).partitions = count;
  }
  for (const auto& [topic, own] : search.base.topics) {
    if (!test.partitions.empty()) search.pinned_topics.insert(topic);
  }
  for (std::size_t index = 0; format::Application& application : search.base.applications) {
    const std::optional<int> instances =
        index == 0 ? test.instances : test.other_applications[index - 1].instances;
    if (instances) search.freedom.instances.erase(index);
    application.instances = instances.value_or(1);
    if (application.instances < 1 || application.instances > document::max_instances)
      throw Error(fmt::format("instances can be from 1 to {}", document::max_instances));
    ++index;
  }
}

void set_producers(const PropertyTest& test, const std::vector<Topology>& topologies,
                   format::Scenario& scenario) {
  std::vector<std::string> inputs;
  for (const Topology& topology : topologies)
    std::ranges::copy(external_sources(graph_of(topology)), std::back_inserter(inputs));
  checkers::require_fit(test.producers, inputs);
  for (const auto& [topic, producer] : test.producers)
    scenario.topics.at(topic).producer = producer;
}

searching::Search search_for(const PropertyTest& test, const std::string& name) {
  if (!test.topology) throw Error("a property test needs a .topology");
  if (test.final_wait.count() < 0) throw Error("a property test's .final_wait cannot be negative");
  searching::Search search{.base =
                               format::scenario_for({.name = test.name.empty() ? name : test.name,
                                                     .topology = test.topology,
                                                     .config = test.config,
                                                     .checks = test.checks})};
  for (const OtherApplication& other : test.other_applications) {
    if (!other.topology) throw Error("each of .other_applications needs a .topology");
    add_application(search.base, {.name = other.name.empty() ? name : other.name,
                                  .topology = other.topology,
                                  .config = other.config,
                                  .checks = other.checks});
  }
  const std::vector<Topology> topologies = searching::topologies_of(search.base);
  set_producers(test, topologies, search.base);
  search.inputs = detail::input_generator(topologies, test.inputs);
  // Production never moves stream time unasked, and no model could expect it.
  search.without = process::faults_named(test.without, search.base)
                       .set(index_of(faults::Kind::advance_stream_time));
  search.settings.trial_run = {.close_windows = test.close_windows, .final_wait = test.final_wait};
  search.reshapes_input =
      std::ranges::none_of(test.inputs, [](const Events& each) { return bool{each.script}; });
  pin_cluster(test, search);
  if (test.invariant) {
    search.settings.trial_run.run.invariant = [&](const topologies::Applications& applications) {
      auto results = std::make_shared<detail::Results>();
      for (const topologies::Application& each : applications)
        results->applications.push_back(&each);
      test.invariant(detail::Access::make<FinishedRun>(std::move(results)));
    };
  }
  return search;
}

// Nothing if the variable is not set, or empty.
std::optional<std::string> from_environment(const char* name) {
  const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  if (text == nullptr || *text == '\0') return std::nullopt;
  return text;
}

std::optional<std::int64_t> count_in(const char* name, std::int64_t most) {
  const std::optional<std::string> text = from_environment(name);
  if (!text) return std::nullopt;
  const std::int64_t count = parse_integer<std::int64_t>(*text).value_or(0);
  if (count < 1 || count > most)
    throw Error(fmt::format("{} is '{}', not a whole number from 1 to {}", name, *text, most));
  return count;
}

searching::Effort effort_asked_for(std::int64_t own_runs) {
  if (own_runs < 1) throw Error("a property test needs at least one run");
  searching::Effort effort{
      .jobs = static_cast<int>(count_in("WEIR_JOBS", searching::max_jobs).value_or(1))};
  if (const std::optional<std::string> budget = from_environment("WEIR_TIME_BUDGET")) {
    try {
      effort.time = searching::parse_time_budget(*budget);
    } catch (const Error& error) {
      throw Error(fmt::format("WEIR_TIME_BUDGET: {}", error.what()));
    }
  }
  effort.runs = count_in("WEIR_RUNS", searching::max_runs)
                    .value_or(effort.time ? searching::max_runs : own_runs);
  return effort;
}

std::uint64_t seed_asked_for(std::uint64_t own_seed) {
  const std::optional<std::string> text = from_environment("WEIR_SEED");
  if (!text) return own_seed;
  if (*text == "random") return std::random_device()();
  const std::optional<std::uint64_t> seed = parse_integer<std::uint64_t>(*text);
  if (!seed) throw Error(fmt::format("WEIR_SEED is '{}', not a whole number or 'random'", *text));
  return *seed;
}

// SUITE.TEST. A test's second search has a name of its own. The seed is recorded for GoogleTest's
// reports.
std::string take_name(std::uint64_t seed) {
  constexpr std::string_view seed_key = "weir_seed_";
  const ::testing::TestInfo* test = ::testing::UnitTest::GetInstance()->current_test_info();
  if (test == nullptr) return "property";
  int number = 1;
  for (int i = 0; i < test->result()->test_property_count(); ++i)
    number +=
        std::string_view(test->result()->GetTestProperty(i).key()).starts_with(seed_key) ? 1 : 0;
  ::testing::Test::RecordProperty(fmt::format("{}{}", seed_key, number), std::to_string(seed));
  std::string name = fmt::format("{}.{}", test->test_suite_name(), test->name());
  std::ranges::replace(name, '/', '-');
  return number == 1 ? name : fmt::format("{}.{}", name, number);
}

// Where the failures of the search with that name are saved, unless `chosen` says.
fs::path folder_for(const std::string& chosen, const std::string& name,
                    const std::source_location& where) {
  if (!chosen.empty()) return chosen;
  if (const auto root = from_environment("WEIR_COUNTEREXAMPLES")) return fs::path(*root) / name;
  const fs::path source = where.file_name();
  std::error_code ignored;
  return (fs::exists(source, ignored) ? source.parent_path() : "") / "counterexamples" / name;
}

std::vector<fs::path> saved_in(const fs::path& folder) {
  std::vector<fs::path> files;
  if (!fs::is_directory(folder)) return files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".json") files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

// The file's steps, under the test's current settings, since a fix may be a setting or a waiver.
// Only what the search chose comes from the file.
format::Scenario load_saved(const fs::path& file, const searching::Search& search) {
  format::Scenario saved;
  try {
    saved = format::read_scenario(file, &search.base);
  } catch (const Error& error) {
    throw Error(
        fmt::format("a saved failure cannot be run; fix it or delete it. {}", error.what()));
  }
  const searching::Variation variation(search.base, search.freedom);
  format::Scenario scenario = variation.typical();
  scenario.seed = saved.seed;
  scenario.steps = std::move(saved.steps);
  if (!std::ranges::equal(scenario.applications, saved.applications, {}, &format::Application::id,
                          &format::Application::id)) {
    throw Error(
        fmt::format("{}: a saved failure is of other applications than the test has; fix it "
                    "or delete it",
                    file.string()));
  }
  for (std::size_t index = 0; format::Application& application : scenario.applications) {
    const config::Properties& chosen = saved.applications[index].config.properties();
    application.instances = saved.applications[index].instances;
    for (const std::string& key : variation.open_keys(index++)) {
      if (chosen.contains(key)) application.config.set(key, chosen.at(key));
    }
  }
  if (asks_for(saved, Property::deterministic))
    scenario.applications.front().checks.require.push_back(Property::deterministic);
  variation.adopt_partitions(scenario, saved);
  for (format::Step& step : scenario.steps) {
    if (std::holds_alternative<step::Upgrade>(step.action))
      throw Error(fmt::format("{}: a saved failure cannot have an upgrade step", file.string()));
    if (auto* produce = std::get_if<step::Produce>(&step.action))
      format::fit_partitions(produce->records, scenario);
  }
  return scenario;
}

// Runs the scenarios in `folder`, if it exists, and returns the first that still fails. Steps that
// no longer make sense are left out. Throws Error for a file that no longer fits the test.
std::optional<PropertyResult> rerun_saved(const fs::path& folder, const searching::Search& search) {
  for (const fs::path& file : saved_in(folder)) {
    const format::Scenario scenario = load_saved(file, search);
    const auto play = std::bind_front(process::run_trial, std::cref(scenario));
    // For a debugger, and for what the topology prints.
    if (from_environment("WEIR_DEBUG")) play(search.settings.trial_run);
    const process::Trial trial = process::try_alone(
        scenario, search.settings, play, [](const auto& failure) { return failure.has_value(); });
    if (!trial.failure) continue;

    const format::Scenario ran = trial.scenario.value_or(scenario);
    const searching::Finding finding{
        {ran, *trial.failure},
        process::replay_alone(ran, search.settings).value_or(process::Replay())};
    return PropertyResult{.failed = trial.failure->property,
                          .counterexample = file.string(),
                          .report = fmt::format("{}\nThis is the saved scenario {}\n",
                                                searching::failure_report(finding), file.string())};
  }
  return std::nullopt;
}

// `make` takes the running test's name. `test` gives the seed, the folder and the runs.
template <class Test, class Make>
PropertyResult run_search(const Test& test, const std::source_location& where, const Make& make) {
  const std::uint64_t seed = seed_asked_for(test.seed);
  const std::string name = take_name(seed);
  const fs::path folder = folder_for(test.folder, name, where);
  searching::Search asked = make(name);
  asked.seed = seed;
  asked.effort = effort_asked_for(test.runs);
  if (std::optional<PropertyResult> saved = rerun_saved(folder, asked)) return *saved;

  const searching::SearchResult found = searching::explore(asked);
  PropertyResult result{.runs = found.coverage.runs};
  if (found.finding) {
    result.failed = found.finding->counterexample.failure.property;
    result.counterexample =
        searching::save_counterexample(found.finding->counterexample, folder, "").string();
    result.report =
        fmt::format("{}The seed was {}. Saved, to be run first from now on: {}\n",
                    searching::failure_report(*found.finding), seed, result.counterexample);
  } else {
    result.report = fmt::format("seed: {}\n{}", seed, searching::coverage_report(found));
  }
  if (found.interrupted_by != 0) {
    fmt::print("{}Interrupted.\n", result.report);
    std::fflush(stdout);
    std::raise(found.interrupted_by);
  }
  return result;
}

}  // namespace

PropertyResult search(const PropertyTest& test, std::source_location where) {
  return run_search(test, where, [&](const std::string& name) { return search_for(test, name); });
}

PropertyResult plain::detail::search(const LoopTest& test, const std::source_location& where) {
  return run_search(test, where, [&](const std::string& name) {
    auto named = std::make_shared<LoopTest>(test);
    if (named->name.empty()) named->name = name;
    return searching::search_for(named);
  });
}

void detail::expect_none_found(const std::function<PropertyResult()>& search,
                               const std::source_location& where) {
  std::string complaint;
  try {
    const PropertyResult result = search();
    if (result.failed.empty()) {
      fmt::print("{}", result.report);
      return;
    }
    complaint = result.report;
  } catch (const std::exception& error) {
    complaint = fmt::format("the property cannot be tested: {}", error.what());
  }
  ADD_FAILURE_AT(where.file_name(), static_cast<int>(where.line())) << complaint;
}

void expect_holds(const PropertyTest& test, std::source_location where) {
  detail::expect_none_found([&] { return search(test, where); }, where);
}

}  // namespace weir
