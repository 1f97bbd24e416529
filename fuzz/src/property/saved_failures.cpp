#include "property/saved_failures.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "properties/property.hpp"
#include "scenario/read.hpp"

namespace weir {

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

Scenario load_saved(const fs::path& file, const Search& search) {
  Scenario saved;
  try {
    saved = read_scenario(file, search.base.topology);
  } catch (const Error& error) {
    throw Error(
        fmt::format("a saved failure cannot be run; mend it or delete it. {}", error.what()));
  }
  const Variation variation(search.base, search.freedom);
  Scenario scenario = variation.typical();
  scenario.seed = saved.seed;
  scenario.instances = saved.instances;
  scenario.steps = std::move(saved.steps);
  for (const std::string& key : variation.open_keys()) {
    if (saved.config.properties().contains(key))
      scenario.config.set(key, saved.config.properties().at(key));
  }
  if (asks_for(saved.checks, Property::deterministic))
    scenario.checks.require.push_back(Property::deterministic);
  variation.adopt_partitions(scenario, saved);
  for (Step& step : scenario.steps) {
    if (std::holds_alternative<step::Upgrade>(step.action))
      throw Error(fmt::format("{}: a saved failure cannot have an upgrade step", file.string()));
    if (auto* produce = std::get_if<step::Produce>(&step.action))
      fit_partitions(produce->records, scenario);
  }
  return scenario;
}

std::optional<Relapse> run_saved(const Scenario& scenario, const Stage& stage) {
  const Trial trial = try_alone(
      scenario, stage, [&](const RehearsalOptions& options) { return rehearse(scenario, options); },
      [](const std::optional<Failure>& failure) { return failure.has_value(); });
  if (!trial.failure) return std::nullopt;
  const Scenario ran = trial.scenario.value_or(scenario);
  return Relapse{{ran, *trial.failure}, tell_alone(ran, stage).value_or(Telling())};
}

}  // namespace weir
