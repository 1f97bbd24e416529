// The built-in properties. Each works out from the log and the journal what should hold.
#pragma once

#include "checkers/evidence/evidence.hpp"
#include "checkers/evidence/fold_log.hpp"
#include "topologies/application.hpp"

namespace weir::checkers {

// With `only`, it has just the instances that run that release, since the others number nodes and
// stores otherwise. `in_its_terms` then takes the place of the application's journal.
Evidence evidence_from(const topologies::Application& application, Printer print,
                       const Checks& checks = {}, const topologies::Release* only = nullptr,
                       const journal::Journal* in_its_terms = nullptr);

// Checks what the configuration promises and what the evidence's checks ask for, but for
// order_independent and result_deadline, which need more than evidence.
Findings check_properties(const Evidence& evidence);
// The same on all of a cluster's work. After an upgrade, it skips what needs a replay, and warns of
// what was asked for and cannot be judged.
Findings check_releases(const topologies::Application& application, const Printer& print,
                        const Checks& checks);

// Each input was consumed once, and outputs and changelogs are those of the committed work alone.
void check_exactly_once(const Evidence& evidence, Findings& findings);
// No offset or changelog write is in the log without the outputs behind it.
void check_at_least_once(const Evidence& evidence, Findings& findings);
// Each running store equals one rebuilt from its changelog.
void check_restore(const Evidence& evidence, Findings& findings);
// A record misses its window if and only if the operator's own time had closed it.
void check_grace(const Evidence& evidence, Findings& findings);
// Also `grace`: behind a repartition, no partition's backlog makes another's records late.
void check_backlog_on_time(const Evidence& evidence, Findings& findings);
// Also `grace`: an advance moves a task's time only once each of its inputs has passed it.
void check_advances_not_early(const Evidence& evidence, Findings& findings);
// One result for each window, never early, and none missing.
void check_suppress(const Evidence& evidence, Findings& findings);
// If any instance is live, every task runs and all input is committed.
void check_liveness(const Evidence& evidence, Findings& findings);

// Each key of a store is in one task, and joined topics put it in the same partition.
void check_key_ownership(const Evidence& evidence, Findings& findings);
void check_bounded_state(const Evidence& evidence, Findings& findings);
void check_effects_once(const Evidence& evidence, Findings& findings);
// After a replay of the log's evidence: no subtractor and no merger has left a wrong result.
void check_operator_laws(const FoldLog& log, Findings& findings);

// Does the committed work again on fresh tasks, and checks `serde` on all that they write. Given a
// property, it also reports any difference in the results as that.
void replay_committed_work(const Evidence& evidence, std::optional<Property> compare_as,
                           Findings& findings);

// Runs the same input on other clusters, in other orders.
void check_order_independent(const topologies::Application& application, const Evidence& evidence,
                             Findings& findings);

}  // namespace weir::checkers
