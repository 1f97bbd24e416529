#pragma once

#include <string>
#include <vector>

#include "cluster/cluster.hpp"
#include "properties/evidence.hpp"

namespace weir {

// The lines that production would log, for the committed work of all instances.
std::vector<std::string> report_drops(const sim::Cluster& cluster, const Printer& print);

}  // namespace weir
