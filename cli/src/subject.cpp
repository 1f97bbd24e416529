#include <fmt/format.h>

#include <cstdio>

#include "commands.hpp"
#include "scenario/read.hpp"
#include "scenario/registry.hpp"

namespace weir::cli {

Scenario load(const Subject& subject, Steps steps) {
  if (subject.file.empty() == subject.topology.empty()) {
    throw UsageError("give either a scenario file or --topology NAME");
  }
  Scenario scenario;
  if (subject.file.empty()) {
    scenario = scenario_for(find_topology(subject.topology));
  } else {
    scenario = steps == Steps::read ? read_scenario(subject.file)
                                    : read_scenario_without_steps(subject.file);
  }

  if (!subject.config_file.empty()) scenario.config.load(subject.config_file);
  for (const std::string& property : subject.properties) {
    const std::size_t equals = property.find('=');
    if (equals == std::string::npos) {
      // What follows the name may be a secret.
      const std::string name =
          property.substr(0, property.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._"));
      throw UsageError(fmt::format("-X takes name=value, and '{}' has no '='", name));
    }
    scenario.config.set(property.substr(0, equals), property.substr(equals + 1));
  }
  return scenario;
}

void print_error(const std::string& message) {
  std::fflush(stdout);
  fmt::print(stderr, "error: {}\n", message);
}

int report_current_error() {
  try {
    throw;
  } catch (const std::exception& error) {
    print_error(error.what());
    const bool wrong_input = dynamic_cast<const UsageError*>(&error) != nullptr ||
                             dynamic_cast<const ScenarioError*>(&error) != nullptr ||
                             dynamic_cast<const ConfigError*>(&error) != nullptr ||
                             dynamic_cast<const TopologyError*>(&error) != nullptr;
    return wrong_input ? exit_wrong_input : exit_failed;
  } catch (...) {
    print_error("something was thrown that is no std::exception");
    return exit_failed;
  }
}

}  // namespace weir::cli
