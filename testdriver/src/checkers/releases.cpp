// Judging a cluster that has run several releases of its application.
#include <fmt/format.h>

#include "checkers/checkers.hpp"
#include "checkers/evidence/translated_journal.hpp"

namespace weir::checkers {
namespace {

std::set<std::size_t> live_releases(const topologies::Application& application) {
  std::set<std::size_t> live;
  for (const auto& [number, host] : application.hosts()) {
    if (host.is_live()) live.insert(host.release());
  }
  return live;
}

Findings check_release(const topologies::Application& application,
                       const topologies::Release& release, const Printer& print, Checks checks) {
  if (&release != &application.releases().back()) checks.state.clear();
  const journal::Journal journal = journal_in_terms_of(application, release);
  Evidence evidence = evidence_from(application, print, checks, &release, &journal);
  Findings findings;
  if (evidence.any_live && live_releases(application).size() > 1) {
    // Releases that run side by side have the same tasks, so any of them can speak for all.
    const Evidence all = evidence_from(application, {});
    Evidence shared = evidence;
    shared.running = all.running;
    shared.globals = all.globals;
    shared.store_registries = all.store_registries;
    check_liveness(shared, findings);
    if (findings.failure()) return findings;
    evidence.any_live = false;
  }
  findings = check_properties(evidence);
  evidence.excused_rows = [&](TaskId task, StoreId store) {
    return revived_rows(application, release.layout, task, store);
  };
  if (!findings.failure()) check_restore(evidence, findings);
  return findings;
}

}  // namespace

Findings check_releases(const topologies::Application& application, const Printer& print,
                        const Checks& checks) {
  if (!application.upgraded()) return check_properties(evidence_from(application, print, checks));
  Findings findings;
  // One that never ran may not even fit the topics.
  std::set<std::size_t> ran = live_releases(application);
  for (const journal::Attempt& attempt : application.journal().attempts)
    ran.insert(attempt.release);
  for (const std::size_t release : ran) {
    if (findings.failure()) break;
    findings = check_release(application, application.releases()[release], print, checks);
  }

  for (const Property property :
       {Property::order_independent, Property::result_deadline, Property::matches_clean_run}) {
    if (asks_for(checks, property))
      findings.warn(fmt::format("{} is not checked after an upgrade", to_string(property)));
  }
  for (const auto& [store, budget] : checks.state) {
    if (!application.layout().graph().store_named(store))
      findings.warn(fmt::format("store '{}' has a budget, but is gone after the upgrade", store));
  }
  return findings;
}

}  // namespace weir::checkers
