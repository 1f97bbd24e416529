#include "format/checks.hpp"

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

void read_names(const std::vector<document::Field>& list, std::vector<std::string>& names) {
  for (const document::Field& name : list) {
    if (std::ranges::count(names, name.string()) == 0) names.push_back(name.string());
  }
}

void add_if_set(document::Members& to, std::string_view name, std::optional<std::int64_t> number) {
  if (number) to.add_number(name, *number);
}

void add_if_set(document::Members& to, std::string_view name, std::optional<Duration> period) {
  if (period) to.add_number(name, period->count());
}

void add_if_set(document::Members& to, std::string_view name,
                const std::vector<std::string>& names) {
  if (!names.empty()) to.add(name, document::spaced_text(names));
}

void add_if_set(document::Members& to, std::string_view name, const document::Members& members) {
  if (!members.empty()) to.add(name, members);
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
    waive->allow_only({"key_ownership", "serde", "operator_laws"});
    read_names(waive->items_of("key_ownership"), checks.waive_key_ownership);
    read_names(waive->items_of("serde"), checks.waive_serde);
    read_names(waive->items_of("operator_laws"), checks.waive_operator_laws);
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

void write_checks(const Checks& checks, document::Members& file) {
  std::vector<std::string> required;
  required.reserve(checks.require.size());
  for (const Property property : checks.require)
    required.emplace_back(checkers::to_string(property));
  add_if_set(file, "require", required);

  document::Members state;
  for (const auto& [store, budget] : checks.state) {
    document::Members fields;
    add_if_set(fields, "entries", budget.entries);
    add_if_set(fields, "bytes", budget.bytes);
    add_if_set(fields, "age", budget.age);
    add_if_set(state, store, fields);
  }
  document::Members budgets;
  add_if_set(budgets, "partition_lag", checks.partition_lag);
  add_if_set(budgets, "state", state);
  add_if_set(budgets, "result_delay", checks.result_delay);
  add_if_set(budgets, "effect_repeats", checks.effect_repeats);
  add_if_set(file, "budgets", budgets);

  document::Members waived;
  add_if_set(waived, "key_ownership", checks.waive_key_ownership);
  add_if_set(waived, "serde", checks.waive_serde);
  add_if_set(waived, "operator_laws", checks.waive_operator_laws);
  add_if_set(file, "waive", waived);
}

}  // namespace weir::format
