#include "process/trial_run.hpp"

#include <chrono>
#include <set>

#include "base/time.hpp"
#include "checkers/evidence/event_times.hpp"
#include "checkers/evidence/property.hpp"
#include "process/survivable.hpp"

namespace weir::process {

TrialRun::TrialRun(format::Scenario base, TrialRunOptions options)
    : scenario_(std::move(base)), options_(std::move(options)) {
  scenario_.steps.clear();
  announce();
  run_ = std::make_unique<run::ScenarioRun>(scenario_, options_.run);
}

void TrialRun::attempt(format::Step step) {
  if (makes_sense(step.action)) take(std::move(step));
}

void TrialRun::revive(int instance, bool settle) {
  const topologies::Host::State state = cluster().state(instance);
  if (state == topologies::Host::State::down) take({step::Start{instance}, settle});
  if (state == topologies::Host::State::paused) take({step::Resume{instance}, settle});
  if (state == topologies::Host::State::disconnected) take({step::Reconnect{instance}, settle});
}

void TrialRun::finish() {
  come_to_rest();
  if (options_.final_wait.count() > 0) wait_at_the_end();
  if (options_.close_windows) close_windows();
  forget_unfired_faults();
  announce();
  run_->check_properties();
  if (checkers::asks_for(scenario_.checks, Property::deterministic)) check_repeatable();
}

void TrialRun::check_repeatable() {
  if (run_->failure()) return;
  std::vector<Property>& required = scenario_.checks.require;
  const bool asked = checkers::asks_for(scenario_.checks, Property::deterministic);
  if (!asked) required.push_back(Property::deterministic);
  announce();
  if (!run::is_repeatable(*run_)) {
    run_->fail(run::not_deterministic());
  } else if (!asked) {
    required.pop_back();
  }
}

bool TrialRun::makes_sense(const format::Action& action) const {
  const auto is = [&](int instance, topologies::Host::State state) {
    return cluster().state(instance) == state;
  };
  if (const auto* inject = std::get_if<step::Inject>(&action)) {
    const faults::Fault& fault = inject->fault;
    return cluster().allows(inject->instance, fault) &&
           (fault.waits() || fault.strikes_brokers() ||
            !is(inject->instance, topologies::Host::State::down));
  }
  if (const auto* resume = std::get_if<step::Resume>(&action))
    return is(resume->instance, topologies::Host::State::paused);
  if (const auto* reconnect = std::get_if<step::Reconnect>(&action))
    return is(reconnect->instance, topologies::Host::State::disconnected);
  if (const auto* start = std::get_if<step::Start>(&action))
    return is(start->instance, topologies::Host::State::down);
  if (const auto* produce = std::get_if<step::Produce>(&action)) return !produce->records.empty();
  if (const auto* operation = std::get_if<step::Operation>(&action))
    return is_survivable(*operation, cluster());
  if (const auto* slow = std::get_if<step::Slow>(&action)) {
    const auto topic = scenario_.topics.find(slow->topic);
    return topic != scenario_.topics.end() && slow->partition < topic->second.partitions;
  }
  return !options_.close_windows || !std::holds_alternative<step::AdvanceStreamTime>(action);
}

void TrialRun::take(format::Step step) {
  if (is_over()) return;
  scenario_.steps.push_back(std::move(step));
  announce();
  run_->apply(scenario_.steps.back(), scenario_.steps.size() - 1);
}

void TrialRun::announce() const {
  if (options_.before_each) options_.before_each(scenario_);
}

void TrialRun::come_to_rest() {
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

void TrialRun::wait_at_the_end() {
  take({step::Advance{options_.final_wait}});
  come_to_rest();
}

// One window's result can fall into the next one's, so their lengths add up.
void TrialRun::close_windows() {
  Timestamp to = after(checkers::latest_input_time(cluster()), std::chrono::days(1));
  for (const StoreSpec& store : cluster().layout().graph().stores) {
    to = after(to, store.holds_for);
    if (!store.windows) continue;
    const WindowSpec& windows = *store.windows;
    for (const Duration part : {windows.size(), windows.size(), windows.grace()})
      to = after(to, part);
  }
  take({step::AdvanceStreamTime{to}});
  come_to_rest();
}

// Arming a fault changes nothing until it fires.
void TrialRun::forget_unfired_faults() {
  std::set<std::size_t> unfired;
  for (const topologies::Cluster::Unfired& fault : cluster().unfired()) unfired.insert(fault.label);
  run_->disarm();
  std::vector<format::Step> kept;
  for (std::size_t index = 0; index < scenario_.steps.size(); ++index) {
    if (!unfired.contains(index)) {
      kept.push_back(std::move(scenario_.steps[index]));
    } else if (!kept.empty() && scenario_.steps[index].settle) {
      kept.back().settle = true;
    }
  }
  scenario_.steps = std::move(kept);
}

std::unique_ptr<TrialRun> run_trial(const format::Scenario& scenario,
                                    const TrialRunOptions& options) {
  auto trial_run = std::make_unique<TrialRun>(scenario, options);
  for (const format::Step& step : scenario.steps) trial_run->attempt(step);
  trial_run->finish();
  return trial_run;
}

}  // namespace weir::process
