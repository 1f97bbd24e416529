#include "checkers/releases.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checkers/checkers.hpp"
#include "checkers/evidence/revived_rows.hpp"
#include "checkers/evidence/translated_journal.hpp"
#include "checkers/restore.hpp"

namespace weir::checkers {
namespace {

std::set<std::size_t> live_releases(const topologies::Application& application) {
  std::set<std::size_t> live;
  for (const auto& [number, host] : application.hosts()) {
    if (host.is_live()) live.insert(host.release());
  }
  return live;
}

// Releases that run side by side have the same tasks, so any of them can speak for all.
void check_shared_liveness(const topologies::Application& application, Evidence evidence,
                           Findings& findings) {
  const Evidence all = evidence_from(application, {});
  evidence.running = all.running;
  evidence.globals = all.globals;
  evidence.store_registry = all.store_registry;
  check_liveness(evidence, findings);
}

void check_release(const topologies::Application& application, const topologies::Release& release,
                   const Printer& print, Checks checks, Findings& findings) {
  if (&release != &application.releases().back()) checks.state.clear();
  const journal::Journal journal = journal_in_terms_of(application, release);
  Evidence evidence = evidence_from(application, print, checks, &release, &journal);
  if (evidence.any_live && live_releases(application).size() > 1) {
    check_shared_liveness(application, evidence, findings);
    if (findings.violation()) return;
    evidence.any_live = false;
  }
  Findings found = check_properties(evidence);
  const auto revived = [&](TaskId task, StoreId store) {
    return revived_rows(application, release.layout, task, store);
  };
  if (!found.violation()) check_restore_but_for(revived, evidence, found);
  if (const std::optional<Violation>& violation = found.violation()) findings.fail(*violation);
  for (const std::string& warning : found.warnings()) {
    if (std::ranges::count(findings.warnings(), warning) == 0) findings.warn(warning);
  }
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
    if (findings.violation()) break;
    check_release(application, application.releases()[release], print, checks, findings);
  }

  for (const Property property : {Property::order_independent, Property::result_deadline}) {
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
