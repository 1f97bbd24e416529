// Keeps instances with different topologies from sharing tasks: a task's number, a generated store
// name or a repartition topic would mean something else to each.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "config/settings.hpp"
#include "shared/control_messages.hpp"
#include "topology/graph.hpp"

namespace weir::coordination {

shared::Build build_of(const Graph& graph, const config::Settings& settings);

// The members whose topology is not that of their version, or whose tasks are not the group's, each
// with a member that it differs from. Members with tasks set the standard, so a newcomer never
// drives out those at work.
std::map<std::string, std::string> mismatches(const std::set<std::string>& members,
                                              const shared::Reports& reports,
                                              std::span<const shared::Grant> grants,
                                              const std::string& leader);

[[noreturn]] void throw_other_topology(const std::string& other_instance,
                                       const shared::Reports& reports,
                                       const config::Settings& settings);

}  // namespace weir::coordination
