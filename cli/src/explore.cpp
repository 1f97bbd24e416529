#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>

#include "commands.hpp"
#include "json_output.hpp"
#include "properties/property.hpp"
#include "scenario/registry.hpp"
#include "scenario/write.hpp"
#include "search/explorer.hpp"
#include "support/hash.hpp"

namespace weir::cli {
namespace {

namespace fs = std::filesystem;

// For a registered topology: enough of each for tasks to move and for keys to cross.
constexpr int default_instances = 3;
constexpr std::int32_t default_partitions = 3;

void add_required(Scenario& scenario, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (!property_named(name)) {
      throw UsageError(fmt::format("--require: there is no property '{}'. The properties are {}.",
                                   name, fmt::join(property_names, ", ")));
    }
    if (std::ranges::count(scenario.require, name) == 0) scenario.require.push_back(name);
  }
}

Search search_for(const ExploreArguments& arguments) {
  const bool registered = !arguments.subject.topology.empty();
  Search search{.base = load(arguments.subject, Steps::read),
                .vary_config = registered,
                .runs = arguments.runs,
                .jobs = arguments.jobs};
  Scenario& base = search.base;
  search.seed = arguments.seed.value_or(base.seed);
  add_required(base, arguments.require);
  check_client_settings(base.config);
  base.instances = arguments.instances.value_or(registered ? default_instances : base.instances);
  for (auto& [name, topic] : base.topics) {
    topic.partitions =
        arguments.partitions.value_or(registered ? default_partitions : topic.partitions);
  }

  if (registered) {
    search.inputs = find_topology(arguments.subject.topology).inputs;
    if (!search.inputs) {
      throw UsageError(
          fmt::format("topology '{}' was registered with no .inputs; add them, or explore "
                      "a scenario file that produces records",
                      arguments.subject.topology));
    }
  } else {
    std::vector<InputRecord> records = produced_records(base);
    if (records.empty()) {
      throw UsageError(arguments.subject.file +
                       " produces no records, so there is nothing to explore");
    }
    search.inputs = [records = std::move(records)](Random&) { return records; };
  }
  return search;
}

// Named by its content, so that another counterexample never replaces it.
fs::path save(const std::string& text, const Failure& failure, const ExploreArguments& arguments) {
  StableHash hash;
  hash.add(text);
  std::string stem = arguments.subject.file.empty()
                         ? arguments.subject.topology
                         : fs::path(arguments.subject.file).stem().string();
  std::ranges::replace(stem, '/', '-');
  fs::path path = fs::path(arguments.out) /
                  fmt::format("{}-{}-{:08x}.json", stem, failure.property, hash.value() >> 32);
  std::error_code ignored;
  fs::create_directories(arguments.out, ignored);
  std::ofstream file(path);
  if (!(file << text << std::flush)) {
    throw UsageError(fmt::format("{} cannot be written. {} failed: {}\n{}", path.string(),
                                 failure.property, failure.message, text));
  }
  return path;
}

nlohmann::json summary_json(const Tally& tally, double seconds) {
  nlohmann::json faults;
  for (std::size_t kind = 0; kind < fault_kinds.size(); ++kind) {
    faults[std::string(fault_kinds.at(kind))] = tally.faults.at(kind);
  }
  return {{"passed", true},
          {"runs", tally.runs},
          {"seconds", seconds},
          {"records", tally.records},
          {"virtual_seconds", static_cast<double>(tally.virtual_millis) / 1000},
          {"faults", faults},
          {"runs_with_warnings", tally.runs_with_warnings}};
}

void print_summary(const Tally& tally, double seconds) {
  std::vector<std::string> faults;
  faults.reserve(fault_kinds.size());
  for (std::size_t kind = 0; kind < fault_kinds.size(); ++kind) {
    faults.push_back(fmt::format("{} {}", fault_kinds.at(kind), tally.faults.at(kind)));
  }
  fmt::print("runs: {} in {:.1f} s, with {} records and {} s of virtual time\nfaults: {}\n",
             tally.runs, seconds, tally.records, tally.virtual_millis / 1000,
             fmt::join(faults, ", "));
  if (tally.runs_with_warnings > 0) {
    fmt::print(
        "warning: in {} runs a former owner's late write changed state, which at_least_once "
        "cannot prevent\n",
        tally.runs_with_warnings);
  }
}

}  // namespace

int explore(const ExploreArguments& arguments) {
  const Search search = search_for(arguments);
  const auto start = std::chrono::steady_clock::now();
  SearchResult result = weir::explore(search);
  const double seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

  nlohmann::json summary = summary_json(result.tally, seconds);
  if (!arguments.json) print_summary(result.tally, seconds);
  if (!result.counterexample) {
    if (arguments.json) {
      print_json(summary);
    } else {
      fmt::print("All properties held.\n");
    }
    return exit_held;
  }

  auto& [scenario, failure] = *result.counterexample;
  scenario.name = "a counterexample to " + failure.property;
  scenario.comment = failure.message;
  const std::string text = write_scenario(scenario);
  const std::string path = save(text, failure, arguments);
  if (arguments.json) {
    summary.update({{"passed", false},
                    {"property", failure.property},
                    {"message", failure.message},
                    {"counterexample", path},
                    {"steps", scenario.steps.size()}});
    print_json(summary);
    return exit_failed;
  }
  constexpr std::ptrdiff_t longest_shown = 40;
  fmt::print(
      "\n{} FAILED: {}\n\nShrunk from {} to {} steps, and from {} to {} records.\n{}\n"
      "To see it again: weir replay {}\n",
      failure.property, failure.message, result.steps_before_shrinking, scenario.steps.size(),
      result.records_before_shrinking, produced_records(scenario).size(),
      std::ranges::count(text, '\n') <= longest_shown ? text : "", path);
  return exit_failed;
}

}  // namespace weir::cli
