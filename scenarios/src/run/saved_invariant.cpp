#include "run/saved_invariant.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "format/registry.hpp"
#include "run/assertions.hpp"

namespace weir::run {
namespace {

bool is_about_invariant(const format::Scenario& scenario) {
  return scenario.name == format::counterexample_prefix + broken_invariant("", "").property;
}

// Of the first application's last topology. Empty for inline nodes.
std::string last_name(const format::Scenario& scenario) {
  const document::JsonPtr& source = scenario.applications.front().topology_source;
  std::string name = source && source->is_string() ? source->get<std::string>() : "";
  for (const format::Step& step : scenario.steps) {
    const auto* upgrade = std::get_if<step::Upgrade>(&step.action);
    if (upgrade != nullptr && step.application == 0) name = upgrade->name;
  }
  return name;
}

}  // namespace

std::function<void(const FinishedRun&)> registered_invariant(const format::Scenario& scenario) {
  if (!is_about_invariant(scenario)) return {};
  const std::vector<RegisteredTopology>& all = format::registered_topologies();
  const auto found = std::ranges::find(all, last_name(scenario), &RegisteredTopology::name);
  return found == all.end() ? nullptr : found->invariant;
}

std::optional<checkers::Failure> unchecked_invariant(const format::Scenario& scenario) {
  if (!is_about_invariant(scenario)) return std::nullopt;
  return broken_invariant(
      std::string(unchecked),
      fmt::format("not checked. This is a counterexample to a test's own invariant, which this run "
                  "does not have or has skipped. Run that test, or register the topology with its "
                  ".invariant. To check only the built-in properties, change the file's \"name\". "
                  "The failure was: {}",
                  scenario.comment));
}

}  // namespace weir::run
