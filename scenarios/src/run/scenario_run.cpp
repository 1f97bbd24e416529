#include "run/scenario_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checkers/checkers.hpp"
#include "checkers/releases.hpp"
#include "document/limits.hpp"
#include "journal/follower.hpp"
#include "records/record_json.hpp"
#include "run/pacing.hpp"
#include "shared/state_loss.hpp"

namespace weir::run {
namespace {

topologies::ClusterOptions cluster_options(const format::Scenario& scenario,
                                           const RunOptions& options, const bool& begun) {
  topologies::ClusterOptions cluster{.topology = scenario.topology,
                                     .config = scenario.config,
                                     .seed = scenario.seed,
                                     .disks = options.disks,
                                     .trace = options.trace};
  cluster.initial_state = scenario.initial_state;
  cluster.limits = {document::size_limits().run_bytes, scenario.held_bytes,
                    document::size_limits().visits, options.livelock_threshold};
  // That check keeps a third cluster beside the two runs'.
  if (checkers::asks_for(scenario.checks, Property::order_independent))
    cluster.limits.bytes -= cluster.limits.bytes / 3;
  for (const auto& [name, topic] : scenario.topics) {
    cluster.partitions[name] = topic.partitions;
    cluster.producers[name] = topic.producer;
    cluster.topic_configs[name] = topic.config;
  }
  if (options.story) {
    cluster.story = [&begun, story = options.story](std::string_view line) {
      if (begun) story(line);
    };
  }
  return cluster;
}

// Without what varies between two cases of one error: offsets, sizes and quoted data.
std::string gist_of(std::string_view message) {
  std::string gist;
  bool quoted = false;
  for (const char c : message) {
    quoted = quoted != (c == '"');
    if (!quoted && (c < '0' || c > '9')) gist += c;
  }
  return gist;
}

// An inline node has refused a value for its size.
bool is_past_a_limit(const std::exception& error) {
  return std::string_view(error.what()).find(document::how_to_raise) != std::string_view::npos;
}

Failure not_live(std::string kind, std::string message) {
  return {std::string(checkers::to_string(Property::liveness)), std::move(kind),
          std::move(message)};
}

}  // namespace

template <class Work>
void ScenarioRun::guarded(Work work) {
  if (failure_) return;
  try {
    work();
  } catch (const journal::Livelock& error) {
    fail(not_live("livelock", error.what()));
  } catch (const journal::RunTooLarge& error) {
    throw document::ScenarioError(
        fmt::format("steps[{}]: {}{}", index_.value_or(0), error.what(), document::how_to_raise));
  } catch (const world::InvalidStep& error) {
    throw document::ScenarioError(fmt::format("steps[{}]: {}", index_.value_or(0), error.what()));
  }
  notice_stopped_instances();
}

ScenarioRun::ScenarioRun(const format::Scenario& scenario, const RunOptions& options)
    : scenario_(scenario), options_(options), cluster_(cluster_options(scenario, options, begun_)) {
  cluster_.follow(options.follower);
  if (options.follower != nullptr) options.follower->attached(cluster_);
  guarded([this] {
    // While no instance runs, the decades since the epoch cost nothing.
    if (scenario_.pace) cluster_.advance(Duration(first_paced_time(scenario_, cluster_.layout())));
    cluster::start_instances(cluster_, scenario_.instances);
  });
  begun_ = true;
}

void ScenarioRun::apply(const format::Step& step, std::size_t index) {
  index_ = index;
  if (options_.follower != nullptr && !failure_) options_.follower->step_began(index);
  guarded([&] { std::visit([this](const auto& action) { perform(action); }, step.action); });
  settled_ = false;
  if (step.settle) settle();
}

void ScenarioRun::settle() {
  guarded([this] { cluster_.settle(); });
  settled_ = true;
}

void ScenarioRun::require_faults_fired() { fail_if_armed(std::nullopt); }

void ScenarioRun::check_properties() {
  guarded([this] { judge(); });
  if (auto found = options_.assertions ? options_.assertions() : std::nullopt)
    fail(std::move(*found));
}

void ScenarioRun::judge() {
  const checkers::Evidence evidence =
      checkers::evidence_from(cluster_, scenario_printer(), scenario_.checks);
  checkers::Findings findings =
      checkers::check_cluster(cluster_, scenario_printer(), scenario_.checks);
  warnings_.insert(warnings_.end(), findings.warnings().begin(), findings.warnings().end());
  fail_on(findings);
  // The input has not all been processed, so the results say nothing.
  if (shut_down_) {
    warnings_.push_back(*shut_down_);
    return;
  }
  if (!cluster_.any_live() && !cluster_.journal().inputs.empty() && expected_errors_.empty())
    warnings_.emplace_back("no instance runs at the end, so the input may not all have been read");
  if (!failure_ && !cluster_.upgraded() &&
      checkers::asks_for(scenario_.checks, Property::order_independent)) {
    checkers::check_order_independent(cluster_, evidence, findings);
    fail_on(findings);
  }
  if (!failure_ && options_.invariant) failure_ = options_.invariant(cluster_);
  if (!failure_ && !cluster_.upgraded() &&
      checkers::asks_for(scenario_.checks, Property::result_deadline)) {
    for (const auto& [name, topic] : scenario_.topics)
      visible_before_deadline_.emplace(name, visible(name).size());
    begun_ = false;
    cluster_.follow(nullptr);
    checkers::check_result_deadline(cluster_, scenario_printer(), scenario_.checks, findings);
    fail_on(findings);
  }
}

// The last chance to replay the old topology's work, and to see its stores.
void ScenarioRun::judge_before_upgrade() {
  if (!settled_) {
    warnings_.push_back(fmt::format(
        "steps[{}]: the cluster has not settled before this upgrade, so the results up to it are "
        "not compared with a replay",
        index_.value_or(0)));
    return;
  }
  checkers::Findings findings =
      checkers::check_cluster(cluster_, scenario_printer(), scenario_.checks);
  if (!findings.violation() && !shut_down_ && !cluster_.upgraded()) {
    if (checkers::asks_for(scenario_.checks, Property::order_independent)) {
      checkers::check_order_independent(
          cluster_, checkers::evidence_from(cluster_, scenario_printer(), scenario_.checks),
          findings);
    }
    warnings_.insert(warnings_.end(), findings.warnings().begin(), findings.warnings().end());
  }
  fail_on(findings);
}

void ScenarioRun::fail_on(const checkers::Findings& findings) {
  if (const std::optional<checkers::Violation>& violation = findings.violation())
    fail({std::string(checkers::to_string(violation->property)), violation->kind,
          violation->message});
}

void ScenarioRun::fail(Failure failure) {
  if (!failure_) failure_ = std::move(failure);
}

std::vector<cluster::SeenRecord> ScenarioRun::visible(const std::string& topic) const {
  cluster::ReadPosition from;
  std::vector<cluster::SeenRecord> records = cluster::read_topic(cluster_, topic, from);
  if (visible_before_deadline_.contains(topic)) records.resize(visible_before_deadline_.at(topic));
  return records;
}

void ScenarioRun::perform(const step::Produce& produce) {
  scenario_.pace && !produce.aborted ? produce_paced(cluster_, produce.records)
                                     : weir::cluster::perform(cluster_, produce, 0);
  if (!options_.story) return;
  if (produce.aborted) {
    options_.story("a producer writes a transaction to the input, and aborts it");
    return;
  }
  const std::deque<journal::Journal::Input>& inputs = cluster_.journal().inputs;
  for (auto input = inputs.end() - std::ssize(produce.records); input != inputs.end(); ++input) {
    const auto& [topic, partition] = input->log->name();
    const Record& record = input->log->at(input->offset).record;
    const records::RecordFormat& format = scenario_.topics.at(topic).format;
    options_.story(fmt::format("{}/{} gets {} = {} with time {}, at offset {}", topic, partition,
                               records::show_key(record.key, format.key),
                               records::show_value(record.value, format.value), record.timestamp,
                               input->offset));
  }
}

void ScenarioRun::perform(const step::Advance& advance) {
  if (options_.story) options_.story(fmt::format("{} ms pass", advance.by.count()));
  cluster_.advance(advance.by);
}

// When one of these three finds the instance running, an unfired fault is the likely cause.
void ScenarioRun::perform(const step::Resume& resume) {
  if (cluster_.state(resume.instance) == topologies::Host::State::running &&
      fail_if_armed(resume.instance))
    return;
  cluster_.resume(resume.instance);
}

void ScenarioRun::perform(const step::Reconnect& reconnect) {
  if (cluster_.state(reconnect.instance) == topologies::Host::State::running &&
      fail_if_armed(reconnect.instance))
    return;
  cluster_.reconnect(reconnect.instance);
}

void ScenarioRun::perform(const step::Start& start) {
  if (cluster_.state(start.instance) == topologies::Host::State::running &&
      fail_if_armed(start.instance))
    return;
  cluster_.start(start.instance);
}

void ScenarioRun::perform(const step::Upgrade& upgrade) {
  judge_before_upgrade();
  if (failure_) return;
  try {
    cluster_.upgrade(upgrade.how);
  } catch (const TopologyError& error) {
    throw world::InvalidStep(error.what());
  }
}

void ScenarioRun::perform(const step::ExpectRecords& expected) {
  const std::vector<cluster::SeenRecord> seen =
      cluster::read_topic(cluster_, expected.topic, expected_up_to_[expected.topic]);
  expect("topic '" + expected.topic + "'",
         expect::check_records(expected, seen, scenario_.topics.at(expected.topic).format));
}

void ScenarioRun::perform(const step::ExpectTable& expected) {
  cluster::ReadPosition& from = expected_up_to_[expected.topic] = {};
  expect("topic '" + expected.topic + "'",
         expect::check_table(expected, cluster::read_topic(cluster_, expected.topic, from),
                             scenario_.topics.at(expected.topic).format));
}

void ScenarioRun::perform(const step::ExpectStore& expected) {
  const std::vector<cluster::PlacedRecord> entries = cluster::read_store(cluster_, expected.store);

  const StoreSpec& spec =
      *std::ranges::find(cluster_.layout().graph().stores, expected.store, &StoreSpec::name);
  expect("store '" + expected.store + "'",
         expect::check_entries(expected, cluster::views_of(entries),
                               {spec.key->format(), spec.value->format()}));
}

void ScenarioRun::perform(const step::ExpectDropped& expected) {
  expect("dropped records", expect::check_dropped(expected, cluster_.journal().committed_drops()));
}

void ScenarioRun::perform(const step::ExpectStop& expected) {
  bool any = false;
  for (const auto& [instance, host] : cluster_.hosts()) {
    if (!is_unexpected(host.error())) continue;
    any = true;
    expected_errors_.push_back(host.error());
    try {
      std::rethrow_exception(host.error());
    } catch (const std::exception& error) {
      if (std::string_view(error.what()).find(expected.message) != std::string_view::npos) continue;
      expect(fmt::format("instance {}", instance),
             fmt::format("expected a stop with '{}', but its error is: {}", expected.message,
                         error.what()));
    }
  }
  if (!any) expect("the instances", "expected a stop, but none has stopped on an error");
}

bool ScenarioRun::is_unexpected(const std::exception_ptr& error) const {
  return error && std::ranges::count(expected_errors_, error) == 0;
}

void ScenarioRun::expect(std::string_view subject, const std::optional<std::string>& difference) {
  if (!difference) return;
  fail({"expectation", "",
        fmt::format("steps[{}], {}: {}", index_.value_or(0), subject, *difference)});
}

bool ScenarioRun::fail_if_armed(std::optional<int> instance) {
  const std::vector<topologies::Cluster::Unfired> unfired = cluster_.unfired(instance);
  if (unfired.empty()) return false;
  fail({"unfired_fault", "",
        fmt::format("steps[{}]: {}", unfired.front().label, unfired.front().complaint)});
  return true;
}

// An error that stops one instance would stop each next owner of its task too.
void ScenarioRun::notice_stopped_instances() {
  const std::size_t next = index_ ? *index_ + 1 : 0;
  if (next < scenario_.steps.size() &&
      std::holds_alternative<step::ExpectStop>(scenario_.steps[next].action))
    return;
  for (const auto& [instance, host] : cluster_.hosts()) {
    if (!is_unexpected(host.error())) continue;
    try {
      std::rethrow_exception(host.error());
    } catch (const operators::BufferFull& error) {
      // The topology asked for this.
      shut_down_ = fmt::format("an instance shut down: {}", error.what());
    } catch (const TopologyError& error) {
      // State that is lost in a run is a finding, and no fault of the file.
      const bool loses_state = dynamic_cast<const shared::WouldLoseState*>(&error) != nullptr;
      if (!loses_state && !cluster_.upgraded() && !cluster_.journal().topics_changed)
        throw document::ScenarioError(error.what());
      // It does not fit what the steps have left, which is what they are to find out.
      fail(not_live("upgrade", fmt::format("instance {} stopped: {}", instance, error.what())));
    } catch (const std::exception& error) {
      if (is_past_a_limit(error)) throw document::ScenarioError(error.what());
      if (auto own = options_.thrown_assertion ? options_.thrown_assertion(error) : std::nullopt)
        fail(std::move(*own));
      fail(not_live(gist_of(error.what()),
                    fmt::format("instance {} stopped: {}", instance, error.what())));
    }
  }
}

Failure not_deterministic() {
  return {std::string(checkers::to_string(Property::deterministic)), "trace",
          std::string(checkers::two_runs_differ)};
}

checkers::Printer scenario_printer() { return {records::show_key, records::show_value}; }

std::unique_ptr<ScenarioRun> run_once(const format::Scenario& scenario, const RunOptions& options) {
  auto run = std::make_unique<ScenarioRun>(scenario, options);
  for (std::size_t index = 0; index < scenario.steps.size(); ++index)
    run->apply(scenario.steps[index], index);
  run->settle();
  run->require_faults_fired();
  run->check_properties();
  return run;
}

bool is_repeatable(const ScenarioRun& run) {
  RunOptions quietly = run.options();
  quietly.trace = quietly.story = nullptr;
  quietly.follower = nullptr;
  return run_once(run.scenario(), quietly)->cluster().trace_hash() == run.cluster().trace_hash();
}

std::unique_ptr<ScenarioRun> run_scenario(const format::Scenario& scenario,
                                          const RunOptions& options) {
  auto run = run_once(scenario, options);
  if (checkers::asks_for(scenario.checks, Property::deterministic) && !run->failure() &&
      !is_repeatable(*run))
    run->fail(not_deterministic());
  return run;
}

std::set<std::string> output_topics(const Layout& layout) {
  std::set<std::string> topics{layout.errors().dead_letter_topic};
  for (const NodeSpec& node : layout.graph().nodes) {
    if (node.kind == NodeKind::sink && !node.repartition) topics.insert(node.topic);
  }
  topics.erase("");
  return topics;
}

}  // namespace weir::run
