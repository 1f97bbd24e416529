// Which rows of the fault table a search draws.
#pragma once

#include <bitset>
#include <string>
#include <vector>

#include "faults/fault.hpp"
#include "format/scenario.hpp"

namespace weir::process {

// By kind.
using FaultSet = std::bitset<faults::fault_table.size()>;

// Whether the search can draw it for a scenario of that workload.
bool is_drawn(const faults::FaultType& type, const format::Scenario& scenario);
// The drawn faults that reports count, in the table's order.
std::vector<const faults::FaultType*> counted_faults(const format::Scenario& scenario);

// The named faults, and those with the same effect. Throws Error for one that is never drawn.
FaultSet faults_named(const std::vector<std::string>& names, const format::Scenario& scenario);

// The faults that have no effect on this topology.
FaultSet idle_faults(const Layout& layout, bool has_effects);

}  // namespace weir::process
