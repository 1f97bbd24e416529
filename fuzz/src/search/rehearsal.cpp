#include "search/rehearsal.hpp"

#include <chrono>
#include <set>

#include "properties/event_times.hpp"
#include "properties/property.hpp"
#include "search/survivable.hpp"
#include "support/time.hpp"

namespace weir {

Rehearsal::Rehearsal(Scenario base, RehearsalOptions options)
    : scenario_(std::move(base)), options_(std::move(options)) {
  scenario_.steps.clear();
  announce();
  run_ = std::make_unique<ScenarioRun>(scenario_, options_.run);
}

void Rehearsal::attempt(Step step) {
  if (makes_sense(step.action)) take(std::move(step));
}

void Rehearsal::revive(int instance, bool settle) {
  const sim::Host::State state = cluster().state(instance);
  if (state == sim::Host::State::down) take({step::Start{instance}, settle});
  if (state == sim::Host::State::paused) take({step::Resume{instance}, settle});
  if (state == sim::Host::State::disconnected) take({step::Reconnect{instance}, settle});
}

void Rehearsal::finish() {
  come_to_rest();
  if (options_.final_wait.count() > 0) wait_at_the_end();
  if (options_.close_windows) close_windows();
  forget_unfired_faults();
  announce();
  run_->check_properties();
  if (asks_for(scenario_.checks, Property::deterministic)) check_repeatable();
}

void Rehearsal::check_repeatable() {
  if (run_->failure()) return;
  std::vector<Property>& required = scenario_.checks.require;
  const bool asked = asks_for(scenario_.checks, Property::deterministic);
  if (!asked) required.push_back(Property::deterministic);
  announce();
  if (!is_repeatable(*run_)) {
    run_->fail(not_deterministic());
  } else if (!asked) {
    required.pop_back();
  }
}

bool Rehearsal::makes_sense(const Action& action) const {
  const auto is = [&](int instance, sim::Host::State state) {
    return cluster().state(instance) == state;
  };
  if (const auto* inject = std::get_if<step::Inject>(&action)) {
    const sim::Fault& fault = inject->fault;
    return cluster().allows(inject->instance, fault) &&
           (fault.waits() || fault.strikes_brokers() ||
            !is(inject->instance, sim::Host::State::down));
  }
  if (const auto* resume = std::get_if<step::Resume>(&action))
    return is(resume->instance, sim::Host::State::paused);
  if (const auto* reconnect = std::get_if<step::Reconnect>(&action))
    return is(reconnect->instance, sim::Host::State::disconnected);
  if (const auto* start = std::get_if<step::Start>(&action))
    return is(start->instance, sim::Host::State::down);
  if (const auto* produce = std::get_if<step::Produce>(&action)) return !produce->records.empty();
  if (const auto* operation = std::get_if<step::Operation>(&action))
    return is_survivable(*operation, cluster());
  if (const auto* slow = std::get_if<step::Slow>(&action)) {
    const auto topic = scenario_.topics.find(slow->topic);
    return topic != scenario_.topics.end() && slow->partition < topic->second.partitions;
  }
  return !options_.close_windows || !std::holds_alternative<step::AdvanceStreamTime>(action);
}

void Rehearsal::take(Step step) {
  if (is_over()) return;
  scenario_.steps.push_back(std::move(step));
  announce();
  run_->apply(scenario_.steps.back(), scenario_.steps.size() - 1);
}

void Rehearsal::announce() const {
  if (options_.before_each) options_.before_each(scenario_);
}

void Rehearsal::come_to_rest() {
  // Settling a cluster that is at rest does nothing, so it can be put down to the last step.
  if (!scenario_.steps.empty() && !run_->failure()) scenario_.steps.back().settle = true;
  announce();
  run_->settle();
  for (std::size_t waits = 0; !is_over();) {
    if (!cluster().any_live()) {
      // Each round of this uses up an armed fault, or is the last.
      revive(0);
    } else if (cluster().idles_for_now(waits++)) {
      take({step::Advance{cluster().settings().max_task_idle}});
    } else {
      return;
    }
  }
}

void Rehearsal::wait_at_the_end() {
  take({step::Advance{options_.final_wait}});
  come_to_rest();
}

// One window's result can fall into the next one's, so their lengths add up.
void Rehearsal::close_windows() {
  Timestamp to = after(latest_input_time(cluster()), std::chrono::days(1));
  for (const StoreSpec& store : cluster().layout().graph().stores) {
    to = after(to, store.holds_for);
    if (!store.windows) continue;
    const TimeWindows& windows = *store.windows;
    for (const Duration part : {windows.size(), windows.size(), windows.grace()})
      to = after(to, part);
  }
  take({step::AdvanceStreamTime{to}});
  come_to_rest();
}

// Arming a fault changes nothing until it fires.
void Rehearsal::forget_unfired_faults() {
  std::set<std::size_t> unfired;
  for (const sim::Cluster::Unfired& fault : cluster().unfired()) unfired.insert(fault.label);
  run_->disarm();
  std::vector<Step> kept;
  for (std::size_t index = 0; index < scenario_.steps.size(); ++index) {
    if (!unfired.contains(index)) {
      kept.push_back(std::move(scenario_.steps[index]));
    } else if (!kept.empty() && scenario_.steps[index].settle) {
      kept.back().settle = true;
    }
  }
  scenario_.steps = std::move(kept);
}

std::unique_ptr<Rehearsal> rehearse(const Scenario& scenario, const RehearsalOptions& options) {
  auto rehearsal = std::make_unique<Rehearsal>(scenario, options);
  for (const Step& step : scenario.steps) rehearsal->attempt(step);
  rehearsal->finish();
  return rehearsal;
}

}  // namespace weir
