#include "gtest/saved_failures.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checkers/evidence/property.hpp"
#include "format/read.hpp"

namespace weir::gtest {

namespace fs = std::filesystem;

std::vector<fs::path> saved_in(const fs::path& folder) {
  std::vector<fs::path> files;
  if (!fs::is_directory(folder)) return files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".json") files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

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

std::optional<Relapse> run_saved(const format::Scenario& scenario, const process::Stage& stage) {
  const process::Trial trial = process::try_alone(
      scenario, stage,
      [&](const process::TrialRunOptions& options) {
        return process::run_trial(scenario, options);
      },
      [](const std::optional<checkers::Failure>& failure) { return failure.has_value(); });
  if (!trial.failure) return std::nullopt;
  const format::Scenario ran = trial.scenario.value_or(scenario);
  return Relapse{{ran, *trial.failure},
                 process::tell_alone(ran, stage).value_or(process::Telling())};
}

}  // namespace weir::gtest
