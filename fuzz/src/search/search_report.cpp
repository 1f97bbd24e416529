#include "search/search_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/hash.hpp"
#include "base/private_files.hpp"
#include "format/write.hpp"
#include "process/followed_run.hpp"
#include "run/assertions.hpp"
#include "search/advice.hpp"
#include "search/story.hpp"

namespace weir::searching {
namespace {

std::string counted(std::int64_t count, std::string_view what) {
  return fmt::format("{} {}{}", count, what, count == 1 ? "" : "s");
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

}  // namespace

std::vector<std::pair<std::string, std::int64_t>> reached_in(const SearchResult& result) {
  const Coverage& coverage = result.coverage;
  if (result.of_loops)
    return {{"polls_with_messages", coverage.batches}, {"client_errors", coverage.client_errors}};
  std::vector<std::pair<std::string, std::int64_t>> reached{
      {"windows_closed", coverage.windows_closed},
      {"late_drops", coverage.late_drops},
      {"joins_matched", coverage.joins_matched},
      {"restores", coverage.restores},
      {"restores_interrupted", coverage.restores_interrupted}};
  if (coverage.upgrades > 0) reached.emplace_back("upgrades", coverage.upgrades);
  return reached;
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
  if (!result.system_uses.empty())
    text += fmt::format("simulated for the code: {}\n", fmt::join(result.system_uses, "; "));
  if (result.finding) return text;
  for (const std::string& gap : result.never_reached) text += fmt::format("warning: {}\n", gap);
  if (!result.lines_never_reached.empty())
    text += "warning: these lines never ran:\n" + folded(result.lines_never_reached, 30);
  if (coverage.runs_with_warnings > 0) {
    text += fmt::format(
        "warning: {} ended with a warning, and may not have been judged in full. "
        "The first: {}\n",
        counted(coverage.runs_with_warnings, "run"), result.first_warning);
  }
  return text;
}

std::string headline_of(const checkers::Failure& failure) {
  return fmt::format("{} FAILED: {}", failure.property, failure.message);
}

checkers::Failure skipped_invariant(const SearchResult& result) {
  return run::broken_invariant(
      "", fmt::format("it was skipped in all {}, so it has checked nothing. Loosen its "
                      "precondition, or generate input that meets it.",
                      counted(result.coverage.runs, "run")));
}

std::vector<std::string> settings_in_words(const Finding& finding) {
  std::vector<std::string> sentences;
  sentences.reserve(finding.settings.size());
  for (const auto& [application, key, value, passes_with] : finding.settings) {
    sentences.push_back(
        fmt::format("{}{}{} is {}{}; with {}, these steps pass", application,
                    application.empty() ? "" : ": ", key, value.empty() ? "at its default" : value,
                    key == shrink::cache_property ? ", so a cache can swallow an update" : "",
                    passes_with.empty() ? "the default" : passes_with));
  }
  return sentences;
}

report::Section failure_section(const Finding& finding, std::string first_remark) {
  return {{.status = "failed",
           .failure = finding.counterexample.failure,
           .remarks = {std::move(first_remark), failure_report(finding)}}};
}

std::vector<report::RunData> followed(const Finding& finding,
                                      const process::TrialSettings& settings) {
  const auto saved = [&] {
    format::Scenario scenario = finding.counterexample.scenario;
    scenario.name = process::counterexample_name(finding.counterexample.failure.property);
    return scenario;
  };
  return process::follow_apart(saved, settings.trial_run.run);
}

std::string failure_report(const Finding& finding) {
  const auto& [scenario, failure] = finding.counterexample;
  const process::Replay& replay = finding.replay;
  std::string text = headline_of(failure) + '\n';
  if (const std::string_view advice = advice_for(finding); !advice.empty())
    text += fmt::format("{}\n", advice);
  if (!replay.story.empty()) {
    text += fmt::format("\nWhat happens, with {}:\n{}", cluster_in_words(scenario),
                        folded(replay.story, scenario.loops ? 45 : 30));
  }
  if (!replay.outputs.empty()) text += "Committed output:\n" + folded(replay.outputs, 9);
  if (!finding.settings.empty())
    text += "Settings that matter:\n" + folded(settings_in_words(finding), 9);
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
