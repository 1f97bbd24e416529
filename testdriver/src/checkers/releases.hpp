// Judging a cluster that has run several releases of its application.
#pragma once

#include "checkers/evidence/evidence.hpp"
#include "topologies/cluster.hpp"

namespace weir::checkers {

// With only the instances that run `release`, since the others number nodes and stores otherwise.
Evidence evidence_of(const topologies::Cluster& cluster, const topologies::Site& release,
                     const journal::Journal& journal, Printer print, const Checks& checks = {});

// check_properties() on all of a cluster's work. After an upgrade that leaves out what takes a
// replay, and warns of what was asked for and cannot be judged.
Findings check_cluster(const topologies::Cluster& cluster, const Printer& print,
                       const Checks& checks);

}  // namespace weir::checkers
