#include "checkers/checkers.hpp"

#include <utility>

namespace weir::checkers {

Evidence evidence_from(const topologies::Cluster& cluster, Printer print, const Checks& checks) {
  std::vector<const shared::StoreRegistry*> store_registry;
  for (const instance::Instance* instance : cluster.live_instances()) {
    if (instance->store_registry() != nullptr) store_registry.push_back(instance->store_registry());
  }
  return {.layout = cluster.layout(),
          .topology = cluster.topology(),
          .broker = cluster.broker(),
          .journal = cluster.journal(),
          .exactly_once = cluster.settings().exactly_once,
          .cache_bytes = cluster.settings().cache_bytes,
          .any_live = cluster.any_live(),
          .running = cluster.running_tasks(),
          .globals = cluster.global_stores(),
          .idling = cluster.settings().max_task_idle.count() > 0 ? cluster.idling_tasks()
                                                                 : std::set<TaskId>(),
          .print = std::move(print),
          .store_registry = std::move(store_registry),
          .standby_replicas = cluster.settings().standby_replicas,
          .checks = checks,
          .waits_for_inputs = cluster.settings().max_task_idle.count() >= 0};
}

Findings check_properties(const Evidence& evidence) {
  const auto wanted = [&](Property property) { return asks_for(evidence.checks, property); };
  Findings findings;
  // The others take it that the work is done.
  check_liveness(evidence, findings);
  if (findings.violation()) return findings;

  if (evidence.exactly_once || wanted(Property::exactly_once))
    check_exactly_once(evidence, findings);
  // Exactly once is at least once.
  if (!evidence.exactly_once) check_at_least_once(evidence, findings);
  check_key_ownership(evidence, findings);
  // After an upgrade that takes all releases, and so is up to check_cluster.
  if (!evidence.upgraded) check_restore(evidence, findings);
  // These follow each operator's time from its very first record.
  if (!evidence.journal.initial_state) {
    check_grace(evidence, findings);
    if (evidence.journal.replayable) check_advances_not_early(evidence, findings);
    check_backlog_on_time(evidence, findings);
    check_suppress(evidence, findings);
  }
  check_bounded_state(evidence, findings);
  if (wanted(Property::effects_once)) check_effects_once(evidence, findings);
  return findings;
}

}  // namespace weir::checkers
