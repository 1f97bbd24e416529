#include "gtest/saved_failures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "base/private_files.hpp"
#include "checkers/evidence/property.hpp"
#include "format/read.hpp"
#include "gtest/running_test.hpp"
#include "search/search_report.hpp"
#include "search/upgrades.hpp"

namespace weir::gtest {

namespace fs = std::filesystem;

namespace {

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
  const bool upgrades = saved.applications.front().starts_with_previous();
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
  if (upgrades) scenario = searching::starting_with_previous(std::move(scenario));
  if (has_upgrade(scenario) && !upgrades) {
    throw Error(fmt::format("{}: a saved failure has an upgrade from another topology than the "
                            "test's .previous; fix it or delete it", file.string()));
  }
  for (format::Step& step : scenario.steps) {
    if (auto* produce = std::get_if<step::Produce>(&step.action))
      format::fit_partitions(produce->records, scenario);
  }
  return scenario;
}

}  // namespace

PropertyResult reported(const searching::Finding& finding, const searching::Search& search,
                        const fs::path& file, const std::string& where_saved) {
  PropertyResult result{.failed = finding.counterexample.failure.property,
                        .counterexample = file.string(),
                        .report = searching::failure_report(finding) + where_saved + '\n'};
  report::Section section = failure_section(finding, "The scenario is " + file.string());
  section.heading.title = file.parent_path().filename().string();
  section.runs = followed(finding, search.settings);
  try {
    const fs::path page = fs::path(file).replace_extension(".html");
    write_private_file(page, report::page_with({&section, 1}));
    result.page = page.string();
    result.report += fmt::format("A page that shows the run: {}\n", result.page);
  } catch (const FileError& error) {
    result.report += fmt::format("There is no page of the run: {}\n", error.what());
  }
  return result;
}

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
    searching::Finding finding{
        {ran, *trial.failure},
        process::replay_alone(ran, search.settings).value_or(process::Replay())};
    finding.settings = shrink::settings_needed_by(finding.counterexample, search.settings);
    return reported(finding, search, file, "\nThis is the saved scenario " + file.string());
  }
  return std::nullopt;
}

}  // namespace weir::gtest
