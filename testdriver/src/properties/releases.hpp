// Judging a cluster that has run several releases of its application.
#pragma once

#include "cluster/cluster.hpp"
#include "properties/evidence.hpp"

namespace weir {

// With only the instances that run `release`, since the others number nodes and stores otherwise.
Evidence evidence_of(const sim::Cluster& cluster, const sim::Site& release,
                     const sim::Journal& journal, Printer print, const Checks& checks = {});

// check_properties() on all of a cluster's work. After an upgrade that leaves out what takes a
// replay, and warns of what was asked for and cannot be judged.
Findings check_cluster(const sim::Cluster& cluster, const Printer& print, const Checks& checks);

}  // namespace weir
