#include "search/advice.hpp"

#include <algorithm>

#include "checkers/evidence/property.hpp"
#include "config/settings.hpp"

namespace weir::searching {
namespace {

bool needs(const Finding& finding, std::string_view setting) {
  return std::ranges::count(finding.settings, setting, &shrink::NeededSetting::key) > 0;
}

bool says(const Finding& finding, std::string_view words) {
  return finding.counterexample.failure.message.find(words) != std::string::npos;
}

constexpr std::string_view for_a_repeat =
    "Under at_least_once, work that was not committed is done again. Set processing.guarantee to "
    "exactly_once_v2, or make a repeat harmless.";
constexpr std::string_view for_a_long_run =
    "It takes this many records, so look for a limit that they pass. If no producer can send so "
    "many so soon, give the input a .most_records or a .spacing.";
constexpr std::string_view for_the_cache =
    "A store's cache passes on only each key's last update at a commit. If every update counts, "
    "give "
    "that store .cached = false.";

// The upgrade is the last step, and meets no work.
bool ends_with_upgrade(const std::vector<format::Step>& steps) {
  const auto upgrade = std::ranges::find_if(steps, [](const format::Step& step) {
    return std::holds_alternative<step::Upgrade>(step.action);
  });
  return upgrade != steps.begin() && upgrade != steps.end() && std::prev(upgrade)->settle &&
         std::none_of(upgrade, steps.end(), [](const format::Step& step) {
           return std::holds_alternative<step::Produce>(step.action);
         });
}

// For a wrong result, whichever check has seen it.
std::string_view for_the_circumstances(const Finding& finding) {
  const format::Scenario& scenario = finding.counterexample.scenario;
  if (ends_with_upgrade(scenario.steps)) {
    return "The previous topology has done all of the work. The invariant must also hold for what "
           "that one leaves behind.";
  }
  if (record_count(scenario) > choices::usual_records && !has_upgrade(scenario))
    return for_a_long_run;
  if (has_upgrade(scenario)) {
    return "It takes the upgrade. The new topology must read what the previous one has left in "
           "stores and repartition topics; in a rolling upgrade, the reverse too.";
  }
  if (needs(finding, config::guarantee_property)) return for_a_repeat;
  return needs(finding, shrink::cache_property) ? for_the_cache : "";
}

std::string_view for_a_stop(const Finding& finding) {
  if (has_upgrade(finding.counterexample.scenario)) {
    return says(finding, "failed on the record")
               ? for_the_circumstances(finding)
               : "Compare the two topologies with `weir check-upgrade`.";
  }
  if (says(finding, "is too large"))
    return "A value has outgrown the limit on a record's size. Bound what it collects, or spread "
           "it "
           "over several keys.";
  if (says(finding, "cannot be decoded"))
    return "Each restart meets the same record. Set deserialization.exception.handler to skip such "
           "records, or to send them to a dead letter topic.";
  const std::vector<InputRecord> records = produced_records(finding.counterexample.scenario);
  if (!says(finding, "failed on the record")) return {};
  if (std::ranges::any_of(records, [](const auto& each) { return !each.value || !each.key; }))
    return "Each restart meets the same record. Is it the null? Filter such records out, or handle "
           "them.";
  return "The next owner of the task would meet the same record, so no restart helps.";
}

}  // namespace

std::string_view advice_for(const Finding& finding) {
  const auto& [scenario, failure] = finding.counterexample;
  if (finding.replay.remembers)
    return "A second run in the same process goes differently: look for a static variable.";
  if (scenario.loops) return {};
  const std::optional<Property> property = checkers::property_named(failure.property);
  if (!property) return for_the_circumstances(finding);
  switch (*property) {
    case Property::exactly_once:
    case Property::at_least_once:
      if (needs(finding, config::guarantee_property) && property == Property::exactly_once)
        return for_a_repeat;
      return "Whatever decides a result must be in a store with a changelog: not in a member, or "
             "in "
             "a captured or static variable.";
    case Property::liveness:
      return for_a_stop(finding);
    case Property::key_ownership:
      return says(finding, "miss each other")
                 ? "The two topics were written with different partitioners or keys. Repartition "
                   "one side before the join."
                 : "Repartition after changing a key. If the key is meant to be in several tasks, "
                   "waive the property for that store.";
    case Property::serde:
      return failure.kind.starts_with("equal keys")
                 ? "Stores, joins and partitioners go by bytes: give each key one form."
                 : "The serde loses or changes something, as by leaving a field out or narrowing a "
                   "number.";
    case Property::order_independent:
      if (says(finding, "other answers"))
        return "A result depends on the system's clock or its random numbers. Take times and ids "
               "from the record.";
      if (needs(finding, shrink::cache_property)) return for_the_cache;
      return "Kafka keeps order only within a partition. Decide by timestamps, allow a grace "
             "period, or say how far a partition may trail.";
    case Property::matches_clean_run:
      return for_the_circumstances(finding);
    case Property::operator_laws:
      return says(finding, "subtractor")
                 ? "The subtractor must take away just what the adder has added. A maximum or a "
                   "set "
                   "needs a count for each value. If the result is meant to remember rows, add its "
                   "store to waive_operator_laws."
                 : "A merger must give what the aggregator makes of both sessions' records. For an "
                   "average, keep the sum and the count.";
    case Property::bounded_state:
      if (record_count(scenario) > choices::usual_records) return for_a_long_run;
      return "Use a windowed store, or delete entries with a timer.";
    case Property::result_deadline:
      return "Stream time moves only with a task's own records. Set idle.advance.ms.";
    case Property::effects_once:
      return "No commit takes an outside call back. Send an idempotency key with it, one that "
             "follows from the record alone, and that no other call has.";
    default:
      return {};
  }
}

}  // namespace weir::searching
