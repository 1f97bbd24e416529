#include "weir/property.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <filesystem>

#include "property/assertions.hpp"
#include "property/effort.hpp"
#include "property/events.hpp"
#include "property/running_test.hpp"
#include "property/saved_failures.hpp"
#include "scenario/limits.hpp"
#include "scenario/read.hpp"
#include "search/report.hpp"

namespace weir {
namespace {

namespace fs = std::filesystem;

void pin_cluster(const PropertyTest& test, Search& search) {
  search.freedom = full_freedom(search.base);
  for (const auto& [topic, count] : test.partitions) {
    if (search.freedom.partitions.erase(topic) == 0) {
      throw Error(
          fmt::format("partitions names '{}', which the topology neither reads nor writes", topic));
    }
    if (count < 1 || count > max_partitions)
      throw Error(fmt::format("topic '{}' cannot have {} partitions", topic, count));
    search.base.topics.at(topic).partitions = count;
  }
  search.keeps_partitions = !test.partitions.empty();
  search.freedom.instances = !test.instances;
  search.base.instances = test.instances.value_or(1);
  if (search.base.instances < 1 || search.base.instances > max_instances)
    throw Error(fmt::format("instances can be from 1 to {}", max_instances));
}

Search search_for(const PropertyTest& test, const std::string& name, Assertions& assertions) {
  if (!test.topology) throw Error("a property test needs a .topology");
  if (test.final_wait.count() < 0) throw Error("a property test's .final_wait cannot be negative");
  Search search{
      .base = scenario_for({.name = test.name.empty() ? name : test.name,
                            .topology = test.topology,
                            .config = test.config,
                            .checks = test.checks,
                            .producers = test.producers}),
      .inputs = InputGenerator(test.topology(), test.inputs),
      // Production never moves stream time unasked, and no model could expect it.
      .without = moves_named(test.without).set(index_of(Move::advance_stream_time)),
      .effort = effort_asked_for(test.runs),
      .stage = {.rehearsal = {.close_windows = test.close_windows, .final_wait = test.final_wait},
                .prepare = [&] { assertions.intercept(); }},
      .reshapes_input =
          std::ranges::none_of(test.inputs, [](const Events& each) { return bool{each.script}; })};
  pin_cluster(test, search);
  RunOptions& run = search.stage.rehearsal.run;
  run.assertions = [&] { return assertions.take(); };
  run.thrown_assertion = Assertions::behind;
  if (test.invariant) {
    run.invariant = [&](const sim::Cluster& cluster) {
      return assertions.check([&] { test.invariant(FinishedRun(cluster)); });
    };
  }
  return search;
}

std::optional<PropertyResult> first_relapse(const fs::path& folder, const Search& search) {
  for (const fs::path& file : saved_in(folder)) {
    const Scenario scenario = load_saved(file, search);
    // For a debugger, and for what the topology prints.
    if (from_environment("WEIR_DEBUG")) rehearse(scenario, search.stage.rehearsal);
    const std::optional<Relapse> relapse = run_saved(scenario, search.stage);
    if (!relapse) continue;
    return PropertyResult{
        .failed = relapse->counterexample.failure.property,
        .counterexample = file.string(),
        .report =
            fmt::format("{}\nThis is the saved scenario {}\n",
                        failure_report(relapse->counterexample, relapse->telling), file.string())};
  }
  return std::nullopt;
}

}  // namespace

PropertyResult search(const PropertyTest& test, std::source_location where) {
  const std::uint64_t seed = seed_asked_for(test.seed);
  const std::string name = take_name(seed);
  const fs::path folder = folder_for(test.folder, name, where);
  Assertions assertions;
  Search asked = search_for(test, name, assertions);
  asked.seed = seed;
  if (std::optional<PropertyResult> relapse = first_relapse(folder, asked)) return *relapse;

  const SearchResult found = explore(asked);
  PropertyResult result{.runs = found.coverage.runs};
  if (found.finding) {
    result.failed = found.finding->counterexample.failure.property;
    result.counterexample = save_counterexample(found.finding->counterexample, folder, "").string();
    result.report = fmt::format("{}The seed was {}. Saved, to be run first from now on: {}\n",
                                failure_report(*found.finding), seed, result.counterexample);
  } else {
    result.report = fmt::format("seed: {}\n{}", seed, coverage_report(found));
  }
  if (found.interrupted_by != 0) pass_on(found.interrupted_by, result);
  return result;
}

void expect_holds(const PropertyTest& test, std::source_location where) {
  detail::expect_none_found([&] { return search(test, where); }, where);
}

}  // namespace weir
