#include "coordination/admission.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "support/hash.hpp"
#include "topology/describe.hpp"

namespace weir {

Build build_of(const Graph& graph, const Settings& settings) {
  StableHash hash;
  hash.add(describe_text(graph));
  return {settings.application_version, fmt::format("{:016x}", hash.value())};
}

std::map<std::string, std::string> misfits(const std::set<std::string>& members,
                                           const std::map<std::string, Report>& reports,
                                           std::span<const Grant> grants,
                                           const std::string& leader) {
  const auto rank = [&](const std::string& member) {
    // A worker's name begins with its instance's.
    const auto is_its = [&](const Grant& grant) { return grant.worker.starts_with(member); };
    return std::pair(std::ranges::none_of(grants, is_its), member != leader);
  };
  std::vector<std::string> by_seniority(members.begin(), members.end());
  std::ranges::stable_sort(by_seniority, {}, rank);

  std::map<std::string, std::string> model_of_version;
  std::map<std::string, std::string> refused;
  for (const std::string& member : by_seniority) {
    const auto report = reports.find(member);
    if (report == reports.end() || report->second.build.topology.empty()) continue;
    const Build& build = report->second.build;
    const std::string& model = model_of_version.emplace(build.version, member).first->second;
    if (reports.at(model).build != build) refused[member] = model;
  }
  return refused;
}

void throw_other_topology(const std::string& other_instance, const Settings& settings) {
  throw TopologyError(fmt::format(
      "this instance cannot join application '{}': instance {} has the same application.version, "
      "but another topology.\n"
      "Compare what describe() gives on both. Nodes that are added in another order, as from an "
      "unordered container, get other names and tasks. If the change is meant, stop the old "
      "instances first, or give the new ones another application.version.",
      settings.application_id, other_instance));
}

}  // namespace weir
