// The built-in properties. Each works out from the log and the journal what should hold.
#pragma once

#include <span>

#include "cluster/cluster.hpp"
#include "properties/evidence.hpp"

namespace weir {

Evidence evidence_from(const sim::Cluster& cluster, Printer print);

// Checks what the configuration promises, and `required` too.
Findings check_properties(const Evidence& evidence, std::span<const Property> required);

// Each input was consumed once, and outputs and changelogs are those of the committed work alone.
void check_exactly_once(const Evidence& evidence, Findings& findings);
// No offset or changelog write is in the log without the outputs behind it.
void check_at_least_once(const Evidence& evidence, Findings& findings);
// Each running store equals one rebuilt from its changelog.
void check_restore(const Evidence& evidence, Findings& findings);
// A record misses its window if and only if the operator's own time had closed it.
void check_grace(const Evidence& evidence, Findings& findings);
// The other half of `grace`: an advance moves a task's time only once each of its inputs has passed
// it.
void check_advances_not_early(const Evidence& evidence, Findings& findings);
// One result for each window, never early, and none missing.
void check_suppress(const Evidence& evidence, Findings& findings);
// If any instance is live, every task runs and all input is committed.
void check_liveness(const Evidence& evidence, Findings& findings);

// The core of check_exactly_once, which reports as `property`.
void compare_with_replay(const Evidence& evidence, Property property, Findings& findings);

}  // namespace weir
