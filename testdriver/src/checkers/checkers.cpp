#include "checkers/checkers.hpp"

#include <utility>

namespace weir::checkers {

Evidence evidence_from(const topologies::Application& application, Printer print,
                       const Checks& checks, const topologies::Release* only,
                       const journal::Journal* in_its_terms) {
  const topologies::Release& release = only != nullptr ? *only : application.releases().back();
  Evidence evidence{.layout = release.layout,
                    .topology = release.topology,
                    .brokers = application.brokers(),
                    .journal = in_its_terms != nullptr ? *in_its_terms : application.journal(),
                    .settings = release.settings,
                    .print = std::move(print),
                    .checks = checks,
                    .upgraded = application.upgraded()};
  if (release.settings.max_task_idle.count() > 0) evidence.idling = application.idling_tasks();
  for (const auto& [number, host] : application.hosts()) {
    if (!host.is_live() || (only != nullptr && host.release() != only->number)) continue;
    const instance::Instance& instance = *host.instance();
    evidence.any_live = true;
    for (const worker::OwnedTask* task : instance.tasks()) {
      if (task->running()) evidence.running.push_back(&task->task());
    }
    if (instance.globals() != nullptr) evidence.globals.push_back(instance.globals());
    if (instance.store_registry() != nullptr)
      evidence.store_registries.push_back(instance.store_registry());
  }
  return evidence;
}

Findings check_properties(const Evidence& evidence) {
  const auto wanted = [&](Property property) { return asks_for(evidence.checks, property); };
  Findings findings;
  // The other checkers assume that the work is done.
  check_liveness(evidence, findings);
  if (findings.failure()) return findings;

  FoldLog folds(evidence);
  if (evidence.settings.exactly_once || wanted(Property::exactly_once))
    check_exactly_once(folds.evidence(), findings);
  // Exactly once is at least once.
  if (!evidence.settings.exactly_once) check_at_least_once(folds.evidence(), findings);
  check_key_ownership(evidence, findings);
  // After an upgrade this check needs all releases, so check_releases makes it.
  if (!evidence.upgraded) check_restore(evidence, findings);
  // These follow each operator's time from its very first record.
  if (!evidence.journal.initial_state) {
    check_grace(evidence, findings);
    if (evidence.journal.replayable) check_advances_not_early(evidence, findings);
    check_backlog_on_time(evidence, findings);
    check_suppress(evidence, findings);
  }
  check_operator_laws(folds, findings);
  check_bounded_state(evidence, findings);
  if (wanted(Property::effects_once)) check_effects_once(evidence, findings);
  return findings;
}

}  // namespace weir::checkers
