#include "format/scenario.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "checkers/evidence/property.hpp"

namespace weir::format {

bool Application::starts_with_previous() const {
  return releases && *topology_source == releases->previous_name;
}

const Application& Scenario::only() const {
  if (loops) throw document::ScenarioError("this takes a topology, and not poll loops");
  if (applications.size() > 1)
    throw document::ScenarioError("this takes one topology, and not several applications");
  return applications.front();
}

Application& Scenario::only() { return const_cast<Application&>(std::as_const(*this).only()); }

bool is_for_one_application(const Action& action) {
  if (const auto* fault = std::get_if<step::Fault>(&action)) {
    const faults::FaultType& type = fault->type();
    return !fault->hits_cluster_now() &&
           (type.target != faults::Target::topics || !type.takes(faults::field::topic));
  }
  return std::holds_alternative<step::AdvanceStreamTime>(action) ||
         std::holds_alternative<step::Upgrade>(action) ||
         std::holds_alternative<step::ExpectStore>(action) ||
         std::holds_alternative<step::ExpectDropped>(action) ||
         std::holds_alternative<step::ExpectStop>(action);
}

bool asks_for(const Scenario& scenario, Property property) {
  return std::ranges::any_of(scenario.applications, [&](const Application& each) {
    return checkers::asks_for(each.checks, property);
  });
}

bool has_upgrade(const Scenario& scenario) {
  return std::ranges::any_of(scenario.steps, [](const Step& step) {
    return std::holds_alternative<step::Upgrade>(step.action);
  });
}

std::int32_t most_partitions(const Scenario& scenario) {
  std::int32_t most = 1;
  for (const auto& [name, topic] : scenario.topics) most = std::max(most, topic.partitions);
  return most;
}

std::int64_t record_count(const Scenario& scenario) {
  std::int64_t count = 0;
  for (const Step& step : scenario.steps) {
    if (const auto* produce = std::get_if<step::Produce>(&step.action))
      count += std::ssize(produce->records);
  }
  return count;
}

std::vector<InputRecord> produced_records(const Scenario& scenario) {
  std::vector<InputRecord> records;
  for (const Step& step : scenario.steps) {
    const auto* produce = std::get_if<step::Produce>(&step.action);
    if (produce != nullptr && !produce->aborted)
      records.insert(records.end(), produce->records.begin(), produce->records.end());
  }
  return records;
}

void fit_partitions(std::vector<InputRecord>& records, const Scenario& scenario) {
  for (InputRecord& record : records) {
    const auto topic = scenario.topics.find(record.topic);
    if (record.partition && topic != scenario.topics.end())
      *record.partition %= topic->second.partitions;
  }
}

}  // namespace weir::format
