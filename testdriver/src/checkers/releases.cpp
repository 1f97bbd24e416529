#include "checkers/releases.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checkers/checkers.hpp"
#include "checkers/evidence/revived_rows.hpp"
#include "checkers/evidence/translated_journal.hpp"
#include "checkers/restore.hpp"

namespace weir::checkers {
namespace {

bool is_live(const topologies::Host& host) {
  return host.state() == topologies::Host::State::running ||
         host.state() == topologies::Host::State::stopping;
}

std::set<std::size_t> live_releases(const topologies::Cluster& cluster) {
  std::set<std::size_t> live;
  for (const auto& [number, host] : cluster.hosts()) {
    if (is_live(host)) live.insert(host.release());
  }
  return live;
}

void add_instance(const instance::Instance& instance, Evidence& evidence) {
  evidence.any_live = true;
  for (const worker::OwnedTask* task : instance.tasks()) {
    if (task->running()) evidence.running.push_back(&task->task());
  }
  if (instance.globals() != nullptr) evidence.globals.push_back(instance.globals());
  if (instance.store_registry() != nullptr)
    evidence.store_registry.push_back(instance.store_registry());
}

// Releases that run side by side have the same tasks, so any of them can speak for all.
void check_shared_liveness(const topologies::Cluster& cluster, Evidence evidence,
                           Findings& findings) {
  const Evidence all = evidence_from(cluster, {});
  evidence.running = all.running;
  evidence.globals = all.globals;
  evidence.store_registry = all.store_registry;
  check_liveness(evidence, findings);
}

void check_release(const topologies::Cluster& cluster, const topologies::Site& release,
                   const Printer& print, Checks checks, Findings& findings) {
  if (&release != &cluster.releases().back()) checks.state.clear();
  const journal::Journal journal = journal_in_terms_of(cluster, release);
  Evidence evidence = evidence_of(cluster, release, journal, print, checks);
  if (evidence.any_live && live_releases(cluster).size() > 1) {
    check_shared_liveness(cluster, evidence, findings);
    if (findings.violation()) return;
    evidence.any_live = false;
  }
  Findings found = check_properties(evidence);
  const auto revived = [&](TaskId task, StoreId store) {
    return revived_rows(cluster, release.layout, task, store);
  };
  if (!found.violation()) check_restore_but_for(revived, evidence, found);
  if (const std::optional<Violation>& violation = found.violation()) findings.fail(*violation);
  for (const std::string& warning : found.warnings()) {
    if (std::ranges::count(findings.warnings(), warning) == 0) findings.warn(warning);
  }
}

}  // namespace

Evidence evidence_of(const topologies::Cluster& cluster, const topologies::Site& release,
                     const journal::Journal& journal, Printer print, const Checks& checks) {
  Evidence evidence{.layout = release.layout,
                    .topology = release.topology,
                    .broker = cluster.broker(),
                    .journal = journal,
                    .exactly_once = release.settings.exactly_once,
                    .cache_bytes = release.settings.cache_bytes,
                    .print = std::move(print),
                    .standby_replicas = release.settings.standby_replicas,
                    .checks = checks,
                    .upgraded = cluster.upgraded()};
  if (release.settings.max_task_idle.count() > 0) evidence.idling = cluster.idling_tasks();
  for (const auto& [number, host] : cluster.hosts()) {
    if (is_live(host) && host.release() == release.release)
      add_instance(*host.instance(), evidence);
  }
  return evidence;
}

Findings check_cluster(const topologies::Cluster& cluster, const Printer& print,
                       const Checks& checks) {
  if (!cluster.upgraded()) return check_properties(evidence_from(cluster, print, checks));
  Findings findings;
  // One that never ran may not even fit the topics.
  std::set<std::size_t> ran = live_releases(cluster);
  for (const journal::Attempt& attempt : cluster.journal().attempts) ran.insert(attempt.release);
  for (const std::size_t release : ran) {
    if (findings.violation()) break;
    check_release(cluster, cluster.releases()[release], print, checks, findings);
  }

  for (const Property property : {Property::order_independent, Property::result_deadline}) {
    if (asks_for(checks, property))
      findings.warn(fmt::format("{} is not checked after an upgrade", to_string(property)));
  }
  for (const auto& [store, budget] : checks.state) {
    if (!cluster.layout().graph().store_named(store))
      findings.warn(fmt::format("store '{}' has a budget, but is gone after the upgrade", store));
  }
  return findings;
}

}  // namespace weir::checkers
