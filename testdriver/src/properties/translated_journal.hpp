#pragma once

#include "cluster/cluster.hpp"

namespace weir {

// The work of all releases, as if `release` had done it: what was read from its inputs, and what
// happened at those of its stores that mean the same in every release that has them. Checkers can
// follow these across an upgrade. The rest is left out, so it is of no use for a replay.
sim::Journal journal_in_terms_of(const sim::Cluster& cluster, const sim::Site& release);

}  // namespace weir
