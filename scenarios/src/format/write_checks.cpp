#include "format/write_checks.hpp"

#include "checkers/evidence/property.hpp"

namespace weir::format {
namespace {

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
  if (!members.empty()) to.add(name, members.on_one_line());
}

}  // namespace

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
  add_if_set(file, "waive", waived);
}

}  // namespace weir::format
