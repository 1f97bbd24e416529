#include "format/read_checks.hpp"

#include <algorithm>

#include "checkers/evidence/property.hpp"

namespace weir::format {
namespace {

StateBudget read_state_budget(const document::Field& fields) {
  fields.allow_only({"entries", "bytes", "age"});
  StateBudget budget;
  if (const auto entries = fields.find("entries")) budget.entries = entries->integer(0);
  if (const auto bytes = fields.find("bytes")) budget.bytes = bytes->integer(0);
  if (const auto age = fields.find("age")) budget.age = age->duration();
  return budget;
}

void read_budgets(const document::Field& budgets, Checks& checks) {
  budgets.allow_only({"partition_lag", "state", "result_delay", "effect_repeats"});
  if (const auto lag = budgets.find("partition_lag")) checks.partition_lag = lag->duration();
  if (const auto delay = budgets.find("result_delay")) checks.result_delay = delay->duration();
  if (const auto repeats = budgets.find("effect_repeats"))
    checks.effect_repeats = repeats->integer(0);
  if (const auto state = budgets.find("state")) {
    for (const auto& [store, fields] : state->members())
      checks.state[store] = read_state_budget(fields);
  }
}

void read_names(const std::optional<document::Field>& list, std::vector<std::string>& names) {
  if (!list) return;
  for (const document::Field& name : list->items()) {
    if (std::ranges::count(names, name.string()) == 0) names.push_back(name.string());
  }
}

}  // namespace

void read_checks(const document::Field& root, const Graph& graph, Checks& checks) {
  const auto require_fit_of = [&](const document::Field& field) {
    try {
      checkers::require_fit(checks, graph);
    } catch (const Error& error) {
      field.fail(error.what());
    }
  };
  if (const auto waive = root.find("waive")) {
    waive->allow_only({"key_ownership", "serde"});
    read_names(waive->find("key_ownership"), checks.waive_key_ownership);
    read_names(waive->find("serde"), checks.waive_serde);
    require_fit_of(*waive);
  }
  if (const auto budgets = root.find("budgets")) {
    read_budgets(*budgets, checks);
    require_fit_of(*budgets);
  }
  if (const auto list = root.find("require")) {
    for (const document::Field& name : list->items())
      checks.require.push_back(
          static_cast<Property>(name.choice("property", checkers::property_names)));
    require_fit_of(*list);
  }
}

}  // namespace weir::format
