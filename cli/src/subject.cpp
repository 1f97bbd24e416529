#include <fmt/format.h>

#include "commands.hpp"
#include "config/settings.hpp"
#include "format/read.hpp"
#include "format/registry.hpp"

namespace weir::cli {

format::Scenario load(const Subject& subject, Steps steps) {
  if (subject.file.empty() == subject.topology.empty()) {
    throw UsageError("give either a scenario file or --topology NAME");
  }
  format::Scenario scenario;
  if (subject.file.empty()) {
    scenario = format::scenario_for(format::find_topology(subject.topology));
  } else {
    scenario = steps == Steps::read ? format::read_scenario(subject.file)
                                    : format::read_scenario_without_steps(subject.file);
  }
  apply_settings(subject, scenario);
  return scenario;
}

void apply_settings(const Subject& subject, format::Scenario& scenario) {
  if (scenario.loops && (!subject.config_file.empty() || !subject.properties.empty()))
    throw UsageError("poll loops set their own properties, so --config and -X cannot go with them");
  config::PropertyList overrides;
  for (const std::string& property : subject.properties) {
    const std::size_t equals = property.find('=');
    if (equals == std::string::npos) {
      // What follows the name may be a secret.
      const std::string name =
          property.substr(0, property.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._"));
      throw UsageError(fmt::format("-X takes name=value, and '{}' has no '='", name));
    }
    overrides.emplace_back(property.substr(0, equals), property.substr(equals + 1));
  }
  for (format::Application& application : scenario.applications) {
    if (!subject.config_file.empty()) application.config.load(subject.config_file);
    config::override_with(application.config, overrides);
  }
}

format::Scenario load_application(const Subject& subject, const std::string& brokers) {
  format::Scenario scenario = load(subject, Steps::left_out);
  Config& config = scenario.only().config;
  if (!brokers.empty()) config.set("bootstrap.servers", brokers);
  if (!config.properties().contains("bootstrap.servers")) {
    throw UsageError("give the cluster's address with --brokers HOST:PORT");
  }
  if (!config.properties().contains("application.id")) {
    config.set("application.id", subject.topology.empty() ? "app" : subject.topology);
  }
  return scenario;
}

}  // namespace weir::cli
