#include "cluster/driver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "checkers/checkers.hpp"
#include "checkers/releases.hpp"
#include "cluster/plain_printer.hpp"

namespace weir::detail {
namespace {

topologies::ClusterOptions cluster_options(const TopologyFactory& topology,
                                           const DriverOptions& options) {
  if (options.instances < 0) throw Error("a driver cannot have a negative number of instances");
  topologies::ClusterOptions cluster{topology, options.config, options.topic_partitions,
                                     options.seed};
  cluster.producers = options.producers;
  cluster.topic_configs = options.topic_configs;
  const Topology built = topology();
  checkers::require_fit(options.checks, graph_of(built));
  checkers::require_fit(options.producers, graph_of(built));
  const std::vector<std::string> topics =
      external_topics(graph_of(built), config::error_policy_of(options.config));

  for (const std::string& topic : topics) cluster.partitions.emplace(topic, options.partitions);
  for (const auto& [topic, count] : cluster.partitions) {
    if (std::ranges::count(topics, topic) == 0)
      throw Error(fmt::format(
          "topic_partitions names '{}', which the topology neither reads nor writes", topic));
    if (count < 1) throw Error(fmt::format("topic '{}' cannot have {} partitions", topic, count));
  }
  for (const auto& [topic, config] : options.topic_configs) {
    if (std::ranges::count(topics, topic) == 0)
      throw Error(fmt::format(
          "topic_configs names '{}', which the topology neither reads nor writes", topic));
  }
  return cluster;
}

// All that a cluster at rest shows as it is.
checkers::Findings judge(const topologies::Cluster& cluster, const Checks& checks) {
  checkers::Findings findings = checkers::check_cluster(cluster, cluster::plain_printer(), checks);
  if (!findings.violation() && !cluster.upgraded() &&
      checkers::asks_for(checks, Property::order_independent))
    checkers::check_order_independent(
        cluster, checkers::evidence_from(cluster, cluster::plain_printer(), checks), findings);
  return findings;
}

void perform_deed(topologies::Cluster& cluster, const Driver::Deed& deed, std::size_t label) {
  std::visit(
      [&]<class Step>(const Step& step) {
        if constexpr (std::is_same_v<Step, Driver::Lease>) {
          cluster.ask_for_lease(step.instance);
        } else if constexpr (!std::is_same_v<Step, Driver::Read>) {
          cluster::perform(cluster, step, label);
        }
      },
      deed);
}

}  // namespace

Driver::Driver(const TopologyFactory& topology, const DriverOptions& options)
    : options_(options), cluster_(cluster_options(topology, options)) {
  cluster::start_instances(cluster_, options.instances);
  throw_new_error();
}

void Driver::take(Deed step) {
  // Input that nobody will read must not look as if it had no results.
  if (std::holds_alternative<step::Produce>(step) && !cluster_.any_live()) {
    for (const auto& [instance, host] : cluster_.hosts()) {
      if (host.error()) std::rethrow_exception(host.error());
    }
  }
  perform_deed(cluster_, step, story_.size());
  story_.push_back({std::move(step), false});
  if (settling_) settle();
  throw_new_error();
}

std::vector<cluster::SeenRecord> Driver::read(const std::string& topic) {
  std::vector<cluster::SeenRecord> records =
      cluster::read_topic(cluster_, topic, read_up_to_[topic]);
  story_.push_back({Read{topic, records}, settling_});
  return records;
}

const instance::Instance* Driver::instance(int number) const {
  const auto host = cluster_.hosts().find(number);
  return host == cluster_.hosts().end() ? nullptr : host->second.instance();
}

void Driver::ask_for_lease(int instance) { take(Lease{instance}); }

void Driver::without_settling(const std::function<void()>& steps) {
  const bool was_settling = std::exchange(settling_, false);
  try {
    steps();
  } catch (...) {
    settling_ = was_settling;
    if (settling_) settle();
    throw;
  }
  settling_ = was_settling;
  if (settling_) settle();
  throw_new_error();
}

void Driver::settle() {
  if (!story_.empty()) story_.back().settle = true;
  cluster_.settle();
}

void Driver::throw_new_error() {
  for (const auto& [instance, host] : cluster_.hosts()) {
    if (host.error() && std::exchange(thrown_[instance], host.error()) != host.error())
      std::rethrow_exception(host.error());
  }
}

std::optional<std::string> Driver::violation() const {
  if (!settling_) throw Error("the properties can be checked only outside without_settling()");
  if (const auto unfired = cluster_.unfired(); !unfired.empty()) return unfired.front().complaint;
  for (const auto& [instance, host] : cluster_.hosts()) {
    try {
      if (host.error()) std::rethrow_exception(host.error());
    } catch (const operators::BufferFull&) {
      continue;  // The topology asked for this.
    } catch (const std::exception& error) {
      return fmt::format("liveness: instance {} stopped: {}", instance, error.what());
    }
  }
  if (const std::optional<checkers::Violation> early = violation_before_upgrades())
    return fmt::format("{}: before the upgrade, {}", checkers::to_string(early->property),
                       early->message);
  checkers::Findings findings = judge(cluster_, options_.checks);
  const auto is_due = [&](Property property) {
    return !findings.violation() && checkers::asks_for(options_.checks, property);
  };
  if (is_due(Property::deterministic) || is_due(Property::result_deadline))
    check_second_run(findings);
  const std::optional<checkers::Violation>& found = findings.violation();
  if (!found) return std::nullopt;
  return fmt::format("{}: {}", checkers::to_string(found->property), found->message);
}

void Driver::repeat_story(topologies::Cluster& again, std::size_t deeds) const {
  cluster::start_instances(again, options_.instances);
  for (std::size_t index = 0; index < deeds; ++index) {
    perform_deed(again, story_[index].deed, index);
    if (story_[index].settle) again.settle();
  }
}

// On a second cluster, so that upgrade() itself calls none of the topology's functions again.
std::optional<checkers::Violation> Driver::violation_before_upgrades() const {
  for (std::size_t index = 1; index < story_.size(); ++index) {
    if (!std::holds_alternative<step::Upgrade>(story_[index].deed) || !story_[index - 1].settle)
      continue;
    topologies::Cluster again(cluster_.options());
    repeat_story(again, index);
    // The upgrade may be the mend for what stopped an instance.
    if (std::ranges::any_of(again.hosts(),
                            [](const auto& entry) { return !!entry.second.error(); }))
      continue;
    if (std::optional<checkers::Violation> found = judge(again, options_.checks).violation())
      return found;
  }
  return std::nullopt;
}

// The test may go on with its own cluster, so that must be left as it is.
void Driver::check_second_run(checkers::Findings& findings) const {
  topologies::Cluster again(cluster_.options());
  repeat_story(again, story_.size());
  if (again.trace_hash() != cluster_.trace_hash())
    findings.fail({Property::deterministic, "trace", std::string(checkers::two_runs_differ)});
  if (checkers::asks_for(options_.checks, Property::result_deadline) && !again.upgraded())
    checkers::check_result_deadline(again, cluster::plain_printer(), options_.checks, findings);
}

}  // namespace weir::detail
