#include <algorithm>
#include <set>
#include <tuple>

#include "coordination/assignor.hpp"

namespace weir::coordination {
namespace {

// The instances that are to have the task's standbys. `loads` counts each one's standbys so far.
std::vector<std::string> choose_hosts(const Situation& situation, TaskId task,
                                      const std::string& owner, const std::string& next,
                                      const std::set<shared::Standby>& current,
                                      std::map<std::string, int>& loads) {
  if (situation.standby_replicas == 0) return {};
  std::vector<std::string> hosts;
  for (const auto& [name, report] : situation.instances) {
    if (name != owner && !std::ranges::binary_search(report.unavailable, task))
      hosts.push_back(name);
  }
  // The next owner's copy will soon be no standby, so one that is elsewhere is worth more.
  std::ranges::sort(hosts, {}, [&](const std::string& name) {
    const bool is_kept = current.contains({task, name}) && name != next;
    const bool has_data = std::ranges::binary_search(situation.instances.at(name).stored, task);
    return std::tuple(!is_kept, name != next, !has_data, loads[name], name);
  });
  hosts.resize(std::min(hosts.size(), situation.standby_replicas));
  return hosts;
}

}  // namespace

std::vector<shared::Standby> place_standbys(const Situation& situation,
                                            std::span<const shared::Grant> grants,
                                            std::span<const shared::Standby> current) {
  const std::set<shared::Standby> existing(current.begin(), current.end());
  std::map<TaskId, const shared::Grant*> grant_of;
  for (const shared::Grant& grant : grants) grant_of[grant.task_epoch.task] = &grant;
  std::map<std::string, int> loads;
  for (const shared::Standby& standby : current) ++loads[standby.instance];

  std::set<shared::Standby> placed;
  std::vector<shared::Standby> warmups;
  for (const auto& [task, state] : situation.tasks) {
    if (state != Statefulness::logged) continue;
    const shared::Grant* grant = grant_of[task];
    const std::string owner = grant == nullptr ? "" : shared::instance_of(grant->worker);
    const std::string next = grant == nullptr ? "" : shared::instance_of(grant->successor);
    for (const std::string& host : choose_hosts(situation, task, owner, next, existing, loads)) {
      if (!existing.contains({task, host})) ++loads[host];
      placed.insert({task, host});
    }
    if (next.empty() || next == owner || placed.contains({task, next})) continue;
    if (!grant->revoked) {
      warmups.push_back({task, next});
    } else if (existing.contains({task, next})) {
      placed.insert({task, next});
    }
  }
  std::ranges::stable_partition(warmups,
                                [&](const shared::Standby& one) { return existing.contains(one); });
  warmups.resize(std::min(warmups.size(), situation.max_warmups));
  placed.insert(warmups.begin(), warmups.end());
  return {placed.begin(), placed.end()};
}

}  // namespace weir::coordination
