#include "search/search_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/hash.hpp"
#include "base/private_files.hpp"
#include "checkers/evidence/property.hpp"
#include "format/write.hpp"

namespace weir::searching {
namespace {

std::string counted(std::int64_t count, std::string_view what) {
  return fmt::format("{} {}{}", count, what, count == 1 ? "" : "s");
}

std::string_view advice_for(const shrink::Counterexample& found) {
  const std::optional<Property> property = checkers::property_named(found.failure.property);
  if (!property || found.scenario.loops) return {};
  switch (*property) {
    case Property::exactly_once:
    case Property::at_least_once:
      if (std::ranges::all_of(found.scenario.applications, config::is_exactly_once,
                              &format::Application::config) ||
          property == Property::at_least_once)
        return "Whatever decides a result must be in a store with a changelog: not in a member, "
               "a captured or static variable, or the system's clock.";
      return "Under at_least_once, work that was not committed is done again. Set "
             "processing.guarantee to exactly_once_v2, or make a repeat harmless.";
    case Property::liveness:
      return found.failure.kind == "livelock"
                 ? ""
                 : "The next owner of the task would meet the same record, so no restart helps.";
    case Property::key_ownership:
      return "Repartition after changing a key, and after a topic that another partitioner wrote. "
             "If the key is meant to be in several tasks, waive the property for that store.";
    case Property::serde:
      return found.failure.kind.starts_with("equal keys")
                 ? "Stores, joins and partitioners go by bytes: give each key one form."
                 : "The serde loses or changes something, as by leaving a field out or narrowing a "
                   "number.";
    case Property::order_independent:
      return "Kafka keeps order only within a partition, and a cache skips updates. Decide by "
             "timestamps, allow a grace period, or say how far a partition may trail.";
    case Property::bounded_state:
      return "Use a windowed store, or delete entries with a timer.";
    case Property::result_deadline:
      return "Stream time moves only with a task's own records. Set idle.advance.ms.";
    case Property::effects_once:
      return "No commit takes an outside call back. Send an idempotency key with it, one that "
             "follows from the record alone, and that no other call has.";
    default:
      return {};
  }
}

std::string cluster_in_words(const format::Scenario& scenario) {
  int instances = 0;
  for (const format::Application& each : scenario.applications) instances += each.instances;
  const auto applications = std::ssize(scenario.applications);
  return fmt::format(
      "{}{} and {}",
      applications > 1 ? counted(applications, scenario.loops ? "service" : "application") + ", "
                       : "",
      counted(instances, "instance"), counted(most_partitions(scenario), "partition"));
}

// Indented, with repeats folded, and without the middle if there are still more than `most` lines.
std::string listed(const std::vector<std::string>& all, std::size_t most) {
  std::vector<std::string> lines;
  for (auto line = all.begin(); line != all.end();) {
    const auto end = std::find_if(line, all.end(), [&](const auto& next) { return next != *line; });
    lines.push_back(end - line == 1 ? *line : fmt::format("{} ({} times)", *line, end - line));
    line = end;
  }
  const std::size_t head = most / 3;
  std::string text;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (i == head && lines.size() > most + 1) {
      text += fmt::format("  ... {} more ...\n", lines.size() - most);
      i += lines.size() - most;
    }
    text += fmt::format("  {}\n", lines[i]);
  }
  return text;
}

}  // namespace

std::vector<std::pair<std::string, std::int64_t>> reached_in(const SearchResult& result) {
  const Coverage& coverage = result.coverage;
  if (result.of_loops)
    return {{"polls_with_messages", coverage.batches}, {"client_errors", coverage.client_errors}};
  return {{"windows_closed", coverage.windows_closed},
          {"late_drops", coverage.late_drops},
          {"joins_matched", coverage.joins_matched},
          {"restores", coverage.restores},
          {"restores_interrupted", coverage.restores_interrupted}};
}

std::string coverage_report(const SearchResult& result) {
  const Coverage& coverage = result.coverage;
  std::vector<std::string> faults;
  for (const faults::FaultType* type : result.faults) {
    if (const std::int64_t count = coverage.faults.at(index_of(type->kind)); count > 0)
      faults.push_back(fmt::format("{} {}", type->name, count));
  }
  if (faults.empty()) faults.emplace_back("none");
  std::vector<std::string> reached;
  for (auto [what, count] : reached_in(result)) {
    std::ranges::replace(what, '_', ' ');
    reached.push_back(fmt::format("{} {}", what, count));
  }
  std::string text = fmt::format(
      "runs: {} in {:.1f} s, with {} records and {} s of virtual time\nfaults: {}\nreached: {}\n",
      coverage.runs, result.seconds, coverage.records, coverage.virtual_millis / 1000,
      fmt::join(faults, ", "), fmt::join(reached, ", "));
  if (result.finding) return text;
  for (const std::string& gap : result.never_reached) text += fmt::format("warning: {}\n", gap);
  if (coverage.runs_with_warnings > 0) {
    text += fmt::format("warning: {} ended with a warning, and may not have been judged in full\n",
                        counted(coverage.runs_with_warnings, "run"));
  }
  return text;
}

std::string failure_report(const Finding& finding) {
  const auto& [scenario, failure] = finding.counterexample;
  const process::Replay& replay = finding.replay;
  std::string text = fmt::format("{} FAILED: {}\n", failure.property, failure.message);
  if (replay.remembers) {
    text +=
        "A second run in the same process goes differently: look for a static variable, "
        "the system's clock or a random number.\n";
  } else if (const std::string_view advice = advice_for(finding.counterexample); !advice.empty()) {
    text += fmt::format("{}\n", advice);
  }
  if (!replay.story.empty()) {
    text += fmt::format("\nWhat happens, with {}:\n{}", cluster_in_words(scenario),
                        listed(replay.story, scenario.loops ? 45 : 30));
  }
  if (!replay.outputs.empty()) text += "Committed output:\n" + listed(replay.outputs, 9);
  if (finding.run == 0) return text;
  return fmt::format(
      "{}\nFound in run {}. Shrunk from {} to {} steps, and from {} to {} records.\n", text,
      finding.run, finding.steps_before_shrinking, scenario.steps.size(),
      finding.records_before_shrinking, format::record_count(scenario));
}

std::filesystem::path save_counterexample(const shrink::Counterexample& counterexample,
                                          const std::filesystem::path& folder, std::string stem) {
  const checkers::Failure& failure = counterexample.failure;
  format::Scenario scenario = counterexample.scenario;
  scenario.name = process::counterexample_name(failure.property);
  scenario.comment = failure.message;
  const std::string text = format::write_scenario(scenario);
  StableHash hash;
  hash.add(text);
  std::ranges::replace(stem, '/', '-');
  std::filesystem::path path =
      folder / fmt::format("{}{}{}-{:08x}.json", stem, stem.empty() ? "" : "-", failure.property,
                           hash.value() >> 32);
  try {
    make_private_folders(folder);
    write_private_file(path, text);
  } catch (const FileError& error) {
    throw document::ScenarioError(fmt::format("{}. {} failed: {}\n{}", error.what(),
                                              failure.property, failure.message, text));
  }
  return path;
}

}  // namespace weir::searching
