#include "process/trial_run.hpp"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <set>

#include "base/time.hpp"
#include "checkers/evidence/event_times.hpp"
#include "checkers/evidence/property.hpp"
#include "topologies/topic_faults.hpp"

namespace weir::process {

namespace {

bool feeds(const topologies::Application& writer, const topologies::Application& reader) {
  return &writer != &reader &&
         std::ranges::any_of(writer.layout().topics(), [&](const auto& topic) {
           const TopicLayout* same = reader.topic(topic.name);
           return topic.written && same != nullptr && same->read;
         });
}

bool can_be_upgraded(const std::pair<const int, topologies::Host>& host) {
  const topologies::Host::State state = host.second.state();
  return state == topologies::Host::State::running || state == topologies::Host::State::down;
}

// By how much a timer can be late, because a clock was ahead when it was set, or is behind now.
Duration spread_of_clocks(const format::Scenario& scenario) {
  Duration least{0};
  Duration most{0};
  for (const format::Step& step : scenario.steps) {
    const auto* fault = std::get_if<step::Fault>(&step.action);
    if (fault == nullptr) continue;
    least = std::min(least, fault->skew);
    most = std::max(most, fault->skew);
  }
  return most - least;
}

// Orders the applications so that each comes after those that feed it, except within a cycle.
std::vector<std::size_t> upstream_first(const topologies::Applications& applications) {
  std::vector<std::size_t> order(applications.size());
  std::iota(order.begin(), order.end(), 0);
  for (auto next = order.begin(); next != order.end(); ++next) {
    const auto unfed = std::find_if(next, order.end(), [&](std::size_t reader) {
      return std::none_of(next, order.end(), [&](std::size_t writer) {
        return feeds(applications[writer], applications[reader]);
      });
    });
    if (unfed != order.end()) std::rotate(next, unfed, unfed + 1);
  }
  return order;
}

}  // namespace

TrialRun::TrialRun(format::Scenario base, TrialRunOptions options)
    : scenario_(std::move(base)), options_(std::move(options)) {
  scenario_.steps.clear();
  announce();
  run_ = std::make_unique<run::ScenarioRun>(scenario_, options_.run);
}

void TrialRun::attempt(format::Step step) {
  if (makes_sense(step)) take(std::move(step));
}

void TrialRun::revive(std::size_t application, int instance, bool settle) {
  for (const faults::FaultType& type : faults::fault_table) {
    if (!type.transition.revives()) continue;
    const format::Step step{step::Fault{type.kind, instance}, settle, application};
    if (makes_sense(step)) return take(step);
  }
}

void TrialRun::wake_all() {
  for (const auto& [instance, host] : applications()[0].hosts()) {
    if (host.state() != topologies::Host::State::down) revive(0, instance, false);
  }
  if (!std::ranges::all_of(applications()[0].hosts(), can_be_upgraded)) come_to_rest();
}

bool TrialRun::has(const InputRecord& record) const {
  return scenario_.loops || applications().topic(record.topic) != nullptr;
}

void TrialRun::complete_upgrade() {
  const auto is_old = [](const auto& host) { return host.second.release() == 0; };
  while (!is_over() && std::ranges::any_of(applications()[0].hosts(), is_old)) {
    wake_all();
    attempt({planned_upgrade().step(!planned_upgrade().at_once)});
  }
}

void TrialRun::finish(const std::function<void()>& before_checks) {
  if (starts_with_previous()) complete_upgrade();
  come_to_rest();
  // A fault that was still armed can use up the wait, so then there is another.
  for (bool waits = options_.final_wait.count() > 0; waits && !is_over();) {
    const std::size_t armed = applications().armed().size();
    take({step::Advance{options_.final_wait + spread_of_clocks(scenario_)}});
    come_to_rest();
    waits = applications().armed().size() < armed;
  }
  if (options_.close_windows) {
    for (const std::size_t application : upstream_first(applications())) close_windows(application);
  }
  forget_unfired_faults();
  announce();
  if (before_checks) before_checks();
  run_->finish();
  if (asks_for(scenario_, Property::deterministic)) check_repeatable();
  previous_failed_ = awaits_upgrade() || (starts_with_previous() && fails_with_no_upgrade());
}

// Without the invariant, which need not suit the previous topology.
bool TrialRun::fails_with_no_upgrade() const {
  if (!run_->failure() || !checkers::property_named(run_->failure()->property)) return false;
  TrialRunOptions alone{.run = {.livelock_threshold = options_.run.livelock_threshold},
                        .close_windows = options_.close_windows,
                        .final_wait = options_.final_wait};
  TrialRun previous(scenario_, std::move(alone));
  for (const format::Step& step : scenario_.steps) {
    if (!std::holds_alternative<step::Upgrade>(step.action)) previous.attempt(step);
  }
  previous.finish();
  const std::optional<checkers::Failure> own = previous.failure();
  return own && own->property == run_->failure()->property && own->kind == run_->failure()->kind;
}

void TrialRun::check_repeatable() {
  if (run_->failure()) return;
  std::vector<Property>& required = scenario_.applications.front().checks.require;
  const bool asked = asks_for(scenario_, Property::deterministic);
  if (!asked) required.push_back(Property::deterministic);
  announce();
  run_->check_repeatable();
  if (!asked && !run_->failure()) required.pop_back();
}

bool TrialRun::makes_sense(const format::Step& step) const {
  if (const auto* produce = std::get_if<step::Produce>(&step.action))
    return !produce->records.empty() &&
           std::ranges::all_of(produce->records, [&](const auto& each) { return has(each); });
  if (std::holds_alternative<step::Upgrade>(step.action))
    return std::ranges::all_of(applications()[step.application].hosts(), can_be_upgraded);
  if (std::holds_alternative<step::AdvanceStreamTime>(step.action)) return !options_.close_windows;
  if (!std::holds_alternative<step::Fault>(step.action)) return true;
  step::Fault fault = std::get<step::Fault>(step.action);
  fault.application = step.application;
  if (!run_->world().workload().objection_to(fault).empty()) return false;
  if (scenario_.loops || fault.waits()) return true;
  const topologies::Application& application = applications()[step.application];
  if (fault.type().target == faults::Target::topics) return is_survivable(fault, application);
  // A file may take the disk of an instance that is down, or wait for one to stop and then start
  // it. The search leaves both out.
  const bool is_down = application.state(fault.instance) == topologies::Host::State::down;
  if (fault.type().transition.from == faults::State::down) return is_down;
  return fault.type().target != faults::Target::process || !is_down;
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
  // Settling an idle cluster does nothing, so the last step can safely be marked as settling.
  if (!scenario_.steps.empty() && !run_->failure()) scenario_.steps.back().settle = true;
  announce();
  run_->settle();
  for (std::size_t waits = 0; !is_over();) {
    const auto down = std::ranges::find(applications(), false, &topologies::Application::any_live);
    const auto idling = std::ranges::find_if(applications(), [&](const auto& each) {
      return each.idles_for_now(waits / applications().size());
    });
    if (down != applications().end()) {
      restart(*down);
    } else if (idling != applications().end()) {
      ++waits;
      take({step::Advance{idling->settings().max_task_idle}});
    } else {
      return;
    }
  }
}

// Each call uses up an armed fault, ends slow work, or leaves an instance running.
void TrialRun::restart(const topologies::Application& application) {
  const journal::Journal& journal = application.journal();
  const std::size_t armed = applications().armed().size();
  revive(journal.application, 0);
  if (application.any_live() || applications().armed().size() < armed) return;
  // A record with many slow outputs can outlast `max.poll.interval.ms` at every start.
  if (journal.slow_work.per_input.count() > 0 || journal.slow_work.per_output.count() > 0)
    take({step::Fault{faults::Kind::slow_work}, true, journal.application});
}

// One window's result can fall into the next one's, so their lengths add up.
void TrialRun::close_windows(std::size_t application) {
  Timestamp to =
      after(checkers::latest_input_time(applications()[application]), std::chrono::days(1));
  for (const StoreSpec& store : applications()[application].layout().graph().stores) {
    to = after(to, store.holds_for);
    if (!store.windows) continue;
    const WindowSpec& windows = *store.windows;
    for (const Duration part : {windows.size(), windows.size(), windows.grace()})
      to = after(to, part);
  }
  take({step::AdvanceStreamTime{to}, true, application});
  come_to_rest();
}

// Arming a fault changes nothing until it fires.
void TrialRun::forget_unfired_faults() {
  std::set<std::size_t> unfired;
  for (const step::Fault& fault : run_->disarm()) unfired.insert(fault.step);
  std::vector<format::Step> kept;
  for (std::size_t index = 0; index < scenario_.steps.size(); ++index) {
    if (!unfired.contains(index)) {
      kept.push_back(std::move(scenario_.steps[index]));
    } else if (!kept.empty() && scenario_.steps[index].settle) {
      kept.back().settle = true;
    } else if (scenario_.loops && scenario_.steps[index].settle) {
      // Unlike topologies, poll loops have not settled before the first step.
      kept.push_back({step::Advance{}});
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
