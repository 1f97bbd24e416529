#include "brokers/refusals.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace weir::brokers {
namespace {

using Refusal = std::optional<std::string>;

constexpr Duration longest_advance = std::chrono::minutes(1);

std::string refuse(std::string_view verb, std::string_view reason) {
  return fmt::format("{} cannot be done on a real cluster: {}", verb, reason);
}

Refusal refusal_of(const faults::Fault& fault, const config::Settings& settings) {
  const faults::FaultType& type = fault.type();
  const std::string_view verb = type.name;
  if (!type.is(faults::trait::on_real_brokers)) {
    const bool is_environment =
        type.target == faults::Target::process || type.target == faults::Target::cluster;
    return refuse(verb, is_environment ? "that is up to the brokers or the network"
                                       : "only the simulator has it");
  }
  if (type.target == faults::Target::cluster && fault.waits())
    return refuse(fmt::format("{} at a point", verb),
                  "it takes longer than an instance stays there");
  if (fault.in_flight != InFlight::any)
    return refuse("crash with in_flight", "the network decides that");
  if (fault.disk == DiskFate::unsynced_lost)
    return refuse("crash with unsynced_lost", "killing a process loses no write");
  if (fault.at == FaultPoint::during_commit && settings.exactly_once)
    return refuse(fmt::format("{} at during_commit", verb), "a transaction's commit is one call");
  return std::nullopt;
}

Refusal refusal_of(const format::Action& action, const config::Settings& settings) {
  if (const auto* fault = std::get_if<step::Fault>(&action)) return refusal_of(*fault, settings);
  if (const auto* advance = std::get_if<step::Advance>(&action);
      advance != nullptr && advance->by > longest_advance) {
    return refuse(fmt::format("advance by {} ms", advance->by.count()),
                  "the time has to pass for real, so a minute is the most");
  }
  if (std::holds_alternative<step::ExpectStop>(action))
    return refuse("expect_stop", "only the simulator has it");
  if (std::holds_alternative<step::Run>(action))
    return refuse("run", "only the simulator has turns to count");
  if (std::holds_alternative<step::Upgrade>(action))
    return refuse("upgrade", "only the simulator has it");
  return std::nullopt;
}

}  // namespace

void require_playable_on_brokers(const format::Scenario& scenario,
                                 const config::Settings& settings) {
  std::vector<std::string> refusals;
  const auto refuse_if = [&](bool set, std::string_view property) {
    if (set)
      refusals.push_back("config: " + refuse(property, "its waiting would race with the steps"));
  };
  refuse_if(settings.max_task_idle.count() > 0, "max.task.idle.ms above 0");
  refuse_if(settings.idle_advance.has_value(), "idle.advance.ms");
  refuse_if(settings.restart_delay.count() > 0, "scheduled.rebalance.max.delay.ms");

  if (scenario.pace) refusals.push_back(refuse("pace", "the time would have to pass for real"));
  if (scenario.only().initial_state)
    refusals.push_back(refuse("state", "only the simulator can begin with one"));

  // The instances that may be live. An armed fault may never fire, so it removes none.
  std::set<int> live;
  for (int instance = 0; instance < scenario.only().instances; ++instance) live.insert(instance);
  for (std::size_t index = 0; index < scenario.steps.size(); ++index) {
    const format::Action& action = scenario.steps[index].action;
    Refusal refusal = refusal_of(action, settings);
    if (std::holds_alternative<step::ExpectStore>(action) && live.empty())
      refusal = refuse("expect_store", "no instance runs then, and only one that does can tell");
    if (refusal) refusals.push_back(fmt::format("steps[{}]: {}", index, *refusal));

    const auto* fault = std::get_if<step::Fault>(&action);
    if (fault == nullptr || fault->waits()) continue;
    if (fault->type().target == faults::Target::application) live.insert(fault->instance);
    if (fault->type().target == faults::Target::process) live.erase(fault->instance);
  }
  if (!refusals.empty())
    throw document::ScenarioError(fmt::format("{}", fmt::join(refusals, "\n  ")));
}

}  // namespace weir::brokers
