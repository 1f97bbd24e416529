#include "coordination/admission.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "base/hash.hpp"
#include "topology/describe.hpp"

namespace weir::coordination {
namespace {

std::string hash_of(std::string_view text) { return fmt::format("{:016x}", stable_hash(text)); }

// What an instance relies on when it takes a task over from another.
std::string describe_tasks(const Graph& graph) {
  std::string text;
  for (std::size_t index = 0; index < graph.subtopologies.size(); ++index) {
    const Subtopology& subtopology = graph.subtopologies[index];
    if (subtopology.global) continue;
    std::set<std::string_view> topics;
    for (const NodeId source : subtopology.sources) topics.insert(graph.nodes[source].topic);
    std::set<std::string_view> stores;
    for (const StoreId store : subtopology.stores) stores.insert(graph.stores[store].name);
    text += fmt::format("{}:{}:{}\n", index, fmt::join(topics, ","), fmt::join(stores, ","));
  }
  return text;
}

}  // namespace

shared::Build build_of(const Graph& graph, const config::Settings& settings) {
  return {settings.application_version, hash_of(describe_text(graph)),
          hash_of(describe_tasks(graph))};
}

std::map<std::string, std::string> mismatches(const std::set<std::string>& members,
                                              const std::map<std::string, shared::Report>& reports,
                                              std::span<const shared::Grant> grants,
                                              const std::string& leader) {
  const auto rank = [&](const std::string& member) {
    // A worker's name begins with its instance's.
    const auto is_its = [&](const shared::Grant& grant) {
      return grant.worker.starts_with(member);
    };
    return std::pair(std::ranges::none_of(grants, is_its), member != leader);
  };
  std::vector<std::string> by_seniority(members.begin(), members.end());
  std::ranges::stable_sort(by_seniority, {}, rank);

  std::map<std::string, std::string> model_of_version;
  const std::string* model_of_tasks = nullptr;
  std::map<std::string, std::string> refused;
  for (const std::string& member : by_seniority) {
    const auto report = reports.find(member);
    if (report == reports.end()) continue;
    const shared::Build& build = report->second.build;
    if (model_of_tasks != nullptr && reports.at(*model_of_tasks).build.tasks != build.tasks) {
      refused[member] = *model_of_tasks;
      continue;
    }
    const std::string& model = model_of_version.emplace(build.version, member).first->second;
    if (reports.at(model).build.topology != build.topology) {
      refused[member] = model;
    } else if (model_of_tasks == nullptr) {
      model_of_tasks = &member;
    }
  }
  return refused;
}

void throw_other_topology(const std::string& other_instance,
                          const std::map<std::string, shared::Report>& reports,
                          const config::Settings& settings) {
  if (const std::string& version = reports.at(other_instance).build.version;
      version != settings.application_version) {
    throw TopologyError(fmt::format(
        "this instance cannot join application '{}': instance {} has application.version '{}', "
        "whose tasks have other topics or stores.\n"
        "Two versions can overlap only if their tasks match; `weir check-upgrade` tells how they "
        "differ. Stop all old instances before starting a new one.",
        settings.application_id, other_instance, version));
  }
  throw TopologyError(fmt::format(
      "this instance cannot join application '{}': instance {} has the same application.version, "
      "but another topology.\n"
      "Compare what describe() gives on both. Nodes that are added in another order, as from an "
      "unordered container, get other names and tasks. If the change is meant, stop the old "
      "instances first, or give the new ones another application.version.",
      settings.application_id, other_instance));
}

}  // namespace weir::coordination
