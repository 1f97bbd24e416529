#include "shrink/reductions.hpp"

#include <algorithm>
#include <set>

namespace weir::shrink {
namespace {

using Kind = faults::Fault::Kind;

// Calls `visit` with each action, as its own type.
template <class AnyScenario, class Visit>
void for_each_action(AnyScenario& scenario, Visit visit) {
  for (auto& step : scenario.steps) std::visit(visit, step.action);
}

template <class AnyScenario, class Visit>
void for_each_batch(AnyScenario& scenario, Visit visit) {
  for (auto& step : scenario.steps) {
    if (auto* produce = std::get_if<step::Produce>(&step.action)) visit(produce->records);
  }
}

template <class AnyScenario, class Visit>
void for_each_record(AnyScenario& scenario, Visit visit) {
  for_each_batch(scenario, [&](auto& records) { std::ranges::for_each(records, visit); });
}

template <class AnyScenario, class Visit>
void for_each_time(AnyScenario& scenario, Visit visit) {
  for_each_record(scenario, [&](auto& record) {
    if (record.timestamp) visit(*record.timestamp);
  });
  for (auto& step : scenario.steps) {
    if (auto* advance = std::get_if<step::AdvanceStreamTime>(&step.action)) visit(advance->to);
  }
}

// A crash is the fault that everyone knows, and a named point says more than a count of turns.
std::uint64_t oddity_of(const format::Step& step) {
  std::uint64_t oddity = step.settle ? 0 : 1;
  if (std::holds_alternative<step::Run>(step.action) ||
      std::holds_alternative<step::Operation>(step.action))
    oddity += 6;
  const auto* inject = std::get_if<step::Inject>(&step.action);
  if (inject == nullptr) return oddity;
  const faults::Fault& fault = inject->fault;
  return oddity + (fault.kind != Kind::crash ? 4 : static_cast<std::uint64_t>(fault.disk)) +
         (fault.at == FaultPoint::now            ? 0
          : fault.at <= FaultPoint::after_commit ? 1
                                                 : 2) +
         (fault.after > 0 ? 1 : 0);
}

}  // namespace

Weight weight_of(const format::Scenario& scenario) {
  const auto size =
      scenario.steps.size() + static_cast<std::size_t>(format::record_count(scenario));
  auto cluster =
      static_cast<std::uint64_t>(scenario.instances) + scenario.config.properties().size();
  for (const auto& [name, topic] : scenario.topics)
    cluster += static_cast<std::uint64_t>(topic.partitions);
  std::uint64_t oddities = 0;
  for (const format::Step& step : scenario.steps) oddities += oddity_of(step);
  for_each_action(scenario, [&](const auto& action) {
    if constexpr (requires { action.instance; })
      oddities += static_cast<std::uint64_t>(action.instance);
  });
  const std::vector<Timestamp> times = times_of(scenario);
  return {size, cluster, oddities, keys_of(scenario).size(),
          times.empty() ? 0 : static_cast<std::uint64_t>(times.back())};
}

void remove_steps(format::Scenario& scenario, std::size_t begin, std::size_t end) {
  scenario.steps.erase(scenario.steps.begin() + static_cast<std::ptrdiff_t>(begin),
                       scenario.steps.begin() + static_cast<std::ptrdiff_t>(end));
}

void remove_records(format::Scenario& scenario, std::size_t begin, std::size_t end) {
  std::size_t index = 0;
  for_each_batch(scenario, [&](std::vector<InputRecord>& records) {
    for (InputRecord& record : std::exchange(records, {})) {
      if (index < begin || index >= end) records.push_back(std::move(record));
      ++index;
    }
  });
}

void limit_partitions(format::Scenario& scenario, std::int32_t limit) {
  for (auto& [name, topic] : scenario.topics) topic.partitions = std::min(topic.partitions, limit);
  for_each_batch(scenario, [&](auto& records) { format::fit_partitions(records, scenario); });
}

void remove_instance(format::Scenario& scenario, int gone) {
  if (gone < scenario.instances && scenario.instances > 1) --scenario.instances;
  for_each_action(scenario, [&](auto& action) {
    if constexpr (requires { action.instance; }) {
      if (action.instance >= std::max(gone, 1)) --action.instance;
    }
  });
}

void remove_setting(format::Scenario& scenario, const std::string& key) {
  const Config before = std::exchange(scenario.config, {});
  for (const auto& [name, value] : before.properties()) {
    if (name != key) scenario.config.set(name, value);
  }
}

void merge_with_next_produce(format::Scenario& scenario, std::size_t step) {
  auto* first = std::get_if<step::Produce>(&scenario.steps[step].action);
  for (std::size_t later = step + 1; first != nullptr && later < scenario.steps.size(); ++later) {
    const auto* next = std::get_if<step::Produce>(&scenario.steps[later].action);
    if (next == nullptr || next->aborted != first->aborted) continue;
    first->records.insert(first->records.end(), next->records.begin(), next->records.end());
    remove_steps(scenario, later, later + 1);
    return;
  }
}

std::vector<format::Step> plainer_than(const format::Step& step) {
  std::vector<format::Step> steps{{step.action}};
  if (const auto* inject = std::get_if<step::Inject>(&step.action)) {
    for (const DiskFate disk : {DiskFate::kept, DiskFate::lost}) {
      for (const FaultPoint at :
           {FaultPoint::now, FaultPoint::before_commit, FaultPoint::after_commit, inject->fault.at})
        steps.push_back({step::Inject{inject->instance, {Kind::crash, at, disk}}, step.settle});
    }
    step::Inject sooner = *inject;
    sooner.fault.at = FaultPoint::now;
    sooner.fault.after = 0;
    steps.push_back({sooner, step.settle});
  }
  std::erase_if(steps,
                [&](const format::Step& other) { return oddity_of(other) >= oddity_of(step); });
  return steps;
}

std::vector<Bytes> keys_of(const format::Scenario& scenario) {
  std::set<std::pair<std::size_t, BytesView>> sorted;
  for_each_record(scenario, [&](const InputRecord& record) {
    if (record.key) sorted.emplace(record.key->size(), *record.key);
  });
  std::vector<Bytes> keys;
  keys.reserve(sorted.size());
  for (const auto& [size, key] : sorted) keys.emplace_back(key);
  return keys;
}

void replace_key(format::Scenario& scenario, const std::set<std::string>& topics, const Bytes& from,
                 const Bytes& to) {
  std::set<std::string> with_both;
  for_each_record(scenario, [&](const InputRecord& record) {
    if (record.key == to && topics.contains(record.topic)) with_both.insert(record.topic);
  });
  for_each_record(scenario, [&](InputRecord& record) {
    if (record.key == from && with_both.contains(record.topic)) record.key = to;
  });
}

std::vector<Timestamp> times_of(const format::Scenario& scenario) {
  std::set<Timestamp> times;
  for_each_time(scenario, [&](Timestamp time) { times.insert(time); });
  return {times.begin(), times.end()};
}

void pull_times(format::Scenario& scenario, Timestamp from, std::int64_t by) {
  for_each_time(scenario, [&](Timestamp& time) { time -= time >= from ? by : 0; });
}

}  // namespace weir::shrink
