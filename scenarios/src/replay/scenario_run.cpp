#include "replay/scenario_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "properties/checkers.hpp"

#include "scenario/record_json.hpp"

namespace weir {
namespace {

sim::ClusterOptions cluster_options(const Scenario& scenario, const RunOptions& options) {
  sim::ClusterOptions cluster{.topology = scenario.topology,
                              .config = scenario.config,
                              .seed = scenario.seed,
                              .disks = options.disks,
                              .trace = options.trace};
  for (const auto& [name, topic] : scenario.topics) cluster.partitions[name] = topic.partitions;
  return cluster;
}

Evidence evidence_of(const sim::Cluster& cluster) {
  return evidence_from(cluster, {show_key, show_value});
}

Failure not_live(std::string kind, std::string message) {
  return {std::string(to_string(Property::liveness)), std::move(kind), std::move(message)};
}

}  // namespace

template <class Work>
void ScenarioRun::guarded(Work work) {
  if (failure_) return;
  try {
    work();
  } catch (const sim::Livelock& error) {
    fail(not_live("livelock", error.what()));
  } catch (const sim::InvalidStep& error) {
    throw ScenarioError(fmt::format("steps[{}]: {}", index_.value_or(0), error.what()));
  }
  notice_stopped_instances();
}

ScenarioRun::ScenarioRun(const Scenario& scenario, const RunOptions& options)
    : scenario_(scenario), cluster_(cluster_options(scenario, options)) {
  guarded([this] { start_instances(cluster_, scenario_.instances); });
}

void ScenarioRun::apply(const Step& step, std::size_t index) {
  index_ = index;
  guarded([&] { std::visit([this](const auto& action) { perform(action); }, step.action); });
  if (step.settle) settle();
}

void ScenarioRun::settle() {
  guarded([this] { cluster_.settle(); });
}

void ScenarioRun::require_faults_fired() {
  for (const auto& [instance, host] : cluster_.hosts()) fail_if_armed(instance);
}

void ScenarioRun::check_properties() {
  if (failure_) return;
  std::vector<Property> required;
  for (const std::string& name : scenario_.require) {
    if (const auto property = property_named(name)) required.push_back(*property);
  }
  const Findings findings = weir::check_properties(evidence_of(cluster_), required);
  warnings_ = findings.warnings();
  if (shut_down_) warnings_.push_back(*shut_down_);
  if (const std::optional<Violation>& violation = findings.violation()) {
    fail({std::string(to_string(violation->property)), violation->kind, violation->message});
  }
}

void ScenarioRun::fail(Failure failure) {
  if (!failure_) failure_ = std::move(failure);
}

std::vector<SeenRecord> ScenarioRun::visible(const std::string& topic) const {
  std::vector<Offset> from;
  return read_topic(cluster_, topic, from);
}

// When one of these two finds the instance running, an unfired fault is the likely cause.
void ScenarioRun::perform(const step::Resume& resume) {
  if (cluster_.state(resume.instance) == sim::Host::State::running &&
      fail_if_armed(resume.instance))
    return;
  cluster_.resume(resume.instance);
}

void ScenarioRun::perform(const step::Start& start) {
  if (cluster_.state(start.instance) == sim::Host::State::running && fail_if_armed(start.instance))
    return;
  cluster_.start(start.instance);
}

void ScenarioRun::perform(const step::ExpectRecords& expected) {
  const std::vector<SeenRecord> seen =
      read_topic(cluster_, expected.topic, expected_up_to_[expected.topic]);
  expect("topic '" + expected.topic + "'",
         check_records(expected, seen, scenario_.topics.at(expected.topic).format));
}

void ScenarioRun::perform(const step::ExpectTable& expected) {
  std::vector<Offset>& from = expected_up_to_[expected.topic] = {};
  expect("topic '" + expected.topic + "'",
         check_table(expected, read_topic(cluster_, expected.topic, from),
                     scenario_.topics.at(expected.topic).format));
}

void ScenarioRun::perform(const step::ExpectStore& expected) {
  const std::vector<PlacedRecord> entries = read_store(cluster_, expected.store);

  const StoreSpec& spec =
      *std::ranges::find(cluster_.layout().graph().stores, expected.store, &StoreSpec::name);
  expect("store '" + expected.store + "'",
         check_entries(expected, views_of(entries), {spec.key->format(), spec.value->format()}));
}

void ScenarioRun::perform(const step::ExpectDropped& expected) {
  const std::int64_t dropped = cluster_.journal().committed_drops();
  if (dropped == expected.count) return;
  expect("dropped records", fmt::format("expected {}, but there are {}", expected.count, dropped));
}

void ScenarioRun::expect(std::string_view subject, const std::optional<std::string>& difference) {
  if (!difference) return;
  fail({"expectation", "",
        fmt::format("steps[{}], {}: {}", index_.value_or(0), subject, *difference)});
}

bool ScenarioRun::fail_if_armed(int instance) {
  const std::vector<sim::Fault>& armed = cluster_.hosts().at(instance).armed();
  if (armed.empty()) return false;
  fail({"unfired_fault", "",
        fmt::format("steps[{}]: {}", armed.front().label, still_armed(armed.front(), instance))});
  return true;
}

// An error that stops one instance would stop each next owner of its task too.
void ScenarioRun::notice_stopped_instances() {
  for (const auto& [instance, host] : cluster_.hosts()) {
    if (!host.error()) continue;
    try {
      std::rethrow_exception(host.error());
    } catch (const BufferFull& error) {
      // The topology asked for this.
      shut_down_ = fmt::format("an instance shut down: {}", error.what());
    } catch (const TopologyError& error) {
      throw ScenarioError(error.what());
    } catch (const std::exception& error) {
      fail(not_live("error", fmt::format("instance {} stopped: {}", instance, error.what())));
    }
  }
}

Failure not_deterministic() {
  return {std::string(to_string(Property::deterministic)), "trace",
          "the same scenario and seed gave two different runs. Does a function read a clock, "
          "randomness or a static variable?"};
}

std::unique_ptr<ScenarioRun> run_scenario(const Scenario& scenario, const RunOptions& options) {
  const auto run_once = [&](const RunOptions& with) {
    auto run = std::make_unique<ScenarioRun>(scenario, with);
    for (std::size_t index = 0; index < scenario.steps.size(); ++index) {
      run->apply(scenario.steps[index], index);
    }
    run->settle();
    run->require_faults_fired();
    run->check_properties();
    return run;
  };
  auto run = run_once(options);
  const std::string deterministic(to_string(Property::deterministic));
  if (std::ranges::count(scenario.require, deterministic) > 0 &&
      run_once({.disks = options.disks})->cluster().trace_hash() != run->cluster().trace_hash()) {
    run->fail(not_deterministic());
  }
  return run;
}

}  // namespace weir
