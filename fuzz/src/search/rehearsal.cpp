#include "search/rehearsal.hpp"

#include <chrono>
#include <set>

namespace weir {

using State = sim::Host::State;

Rehearsal::Rehearsal(Scenario base) : scenario_(std::move(base)) {
  scenario_.steps.clear();
  run_ = std::make_unique<ScenarioRun>(scenario_, RunOptions());
}

void Rehearsal::attempt(Step step) {
  if (run_->failure() || run_->shut_down() || !makes_sense(step.action)) return;
  scenario_.steps.push_back(std::move(step));
  run_->apply(scenario_.steps.back(), scenario_.steps.size() - 1);
}

void Rehearsal::finish() {
  settle();
  // Each round uses up an armed fault, or is the last.
  while (!run_->failure() && !run_->shut_down() && !cluster().any_live()) {
    attempt({cluster().state(0) == State::paused ? Action(step::Resume{0}) : step::Start{0}});
  }
  // Settling does not wait out max.task.idle.ms, and each sub-topology may have to in turn.
  const Duration idle = cluster().settings().max_task_idle;
  for (std::size_t round = 0; round < cluster().layout().graph().nodes.size(); ++round) {
    if (cluster().idling_tasks().empty() || idle > std::chrono::hours(1)) break;
    attempt({step::Advance{idle}});
  }
  run_->check_properties();
  forget_unfired_faults();
}

bool Rehearsal::makes_sense(const Action& action) const {
  const auto is = [&](int instance, State state) { return cluster().state(instance) == state; };
  if (const auto* crash = std::get_if<step::Crash>(&action)) {
    return crash->at != FaultPoint::now || !is(crash->instance, State::down);
  }
  if (const auto* pause = std::get_if<step::Pause>(&action)) {
    return pause->at != FaultPoint::now || is(pause->instance, State::running);
  }
  if (const auto* resume = std::get_if<step::Resume>(&action))
    return is(resume->instance, State::paused);
  if (const auto* stop = std::get_if<step::Stop>(&action))
    return is(stop->instance, State::running);
  if (const auto* start = std::get_if<step::Start>(&action))
    return is(start->instance, State::down);
  if (const auto* produce = std::get_if<step::Produce>(&action)) return !produce->records.empty();
  return true;
}

// Settling a cluster that is at rest does nothing, so it can be put down to the last step.
void Rehearsal::settle() {
  if (!scenario_.steps.empty() && !run_->failure()) scenario_.steps.back().settle = true;
  run_->settle();
}

// Arming a fault changes nothing until it fires.
void Rehearsal::forget_unfired_faults() {
  std::set<std::size_t> unfired;
  for (const auto& [instance, host] : cluster().hosts()) {
    for (const sim::Fault& fault : host.armed()) unfired.insert(fault.label);
  }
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

}  // namespace weir
