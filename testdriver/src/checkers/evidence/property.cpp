#include "checkers/evidence/property.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/names.hpp"

namespace weir::checkers {
namespace {

void require_among(const std::string& name, const std::vector<std::string>& known,
                   std::string_view use, std::string_view what) {
  if (std::ranges::count(known, name) > 0) return;
  throw Error(fmt::format("{} names '{}', but the topology has no such {}.{}", use, name, what,
                          suggest(name, known)));
}

template <class Number>
bool is_negative(const std::optional<Number>& budget) {
  return budget && *budget < Number(0);
}

}  // namespace

bool asks_for(const Checks& checks, Property property) {
  return std::ranges::count(checks.require, property) > 0 ||
         (property == Property::order_independent && checks.partition_lag) ||
         (property == Property::bounded_state && !checks.state.empty()) ||
         (property == Property::result_deadline && checks.result_delay) ||
         (property == Property::effects_once && checks.effect_repeats);
}

void require_fit(const Checks& checks, const Graph& graph) {
  std::vector<std::string> names = graph.store_names();

  bool negative = is_negative(checks.partition_lag) || is_negative(checks.result_delay) ||
                  is_negative(checks.effect_repeats);
  for (const auto& [store, budget] : checks.state) {
    require_among(store, names, "a budget for state", "store");
    if (!budget.entries && !budget.bytes && !budget.age)
      throw Error(fmt::format("the budget for store '{}' needs entries, bytes or an age", store));
    negative = negative || is_negative(budget.entries) || is_negative(budget.bytes) ||
               is_negative(budget.age);
  }
  if (negative) throw Error("a budget cannot be negative");
  if (checks.result_delay > std::chrono::days(1))
    throw Error("the budget for a result's delay can be at most a day");
  if (checks.state.empty() && asks_for(checks, Property::bounded_state))
    throw Error(
        "bounded_state needs a budget: give the entries, bytes or age that a store may have");

  for (const std::string& store : checks.waive_key_ownership)
    require_among(store, names, "the waiver of key_ownership", "store");
  for (const std::string& store : checks.waive_operator_laws)
    require_among(store, names, "the waiver of operator_laws", "store");
  for (const NodeSpec& node : graph.nodes) {
    if (node.kind == NodeKind::sink) names.push_back(node.topic);
  }
  for (const std::string& name : checks.waive_serde)
    require_among(name, names, "the waiver of serde", "store or output topic");
}

void require_fit(const std::map<std::string, ProducerKind>& producers,
                 const std::vector<std::string>& inputs) {
  for (const auto& [topic, producer] : producers)
    require_among(topic, inputs, "producers", "input topic");
}

}  // namespace weir::checkers
