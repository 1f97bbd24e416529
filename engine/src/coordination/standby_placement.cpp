#include <algorithm>
#include <tuple>

#include "coordination/assignor.hpp"

namespace weir::coordination {
namespace {

struct StandbyHost {
  std::string_view instance;
  const shared::Report* report = nullptr;
  // Its standbys so far.
  std::ptrdiff_t load = 0;
};

// The instances that are to have the task's standbys.
std::vector<StandbyHost*> choose_hosts(std::vector<StandbyHost>& all, std::size_t wanted,
                                       TaskId task, std::string_view owner,
                                       std::string_view next_owner, const shared::Plan& current) {
  std::vector<StandbyHost*> hosts;
  if (wanted == 0) return hosts;
  hosts.reserve(all.size());
  for (StandbyHost& host : all) {
    if (host.instance != owner && !std::ranges::binary_search(host.report->unavailable, task))
      hosts.push_back(&host);
  }
  if (hosts.size() <= wanted) return hosts;
  // The next owner's copy will soon be no standby, so one that is elsewhere is worth more.
  std::ranges::sort(hosts, {}, [&](const StandbyHost* host) {
    const bool is_next = host->instance == next_owner;
    const bool is_kept = !is_next && current.has_standby(task, host->instance);
    const bool has_data = std::ranges::binary_search(host->report->stored, task);
    return std::tuple(!is_kept, !is_next, !has_data, host->load, host->instance);
  });
  hosts.resize(wanted);
  return hosts;
}

}  // namespace

std::vector<shared::Standby> place_standbys(const Situation& situation, const shared::Plan& next,
                                            const shared::Plan& current) {
  std::vector<StandbyHost> hosts;
  hosts.reserve(situation.instances.size());
  for (const auto& [name, report] : situation.instances) {
    hosts.push_back(
        {name, &report, std::ranges::count(current.standbys, name, &shared::Standby::instance)});
  }

  std::vector<shared::Standby> placed;
  std::vector<shared::Standby> warmups;
  for (const auto& [task, state] : situation.tasks) {
    if (state != Statefulness::logged) continue;
    const shared::Grant* grant = next.grant_of(task);
    const std::string_view owner = grant == nullptr ? "" : shared::instance_of(grant->worker);
    const std::string_view next_owner =
        grant == nullptr ? "" : shared::instance_of(grant->successor);
    bool needs_warmup = !next_owner.empty() && next_owner != owner;
    for (StandbyHost* host :
         choose_hosts(hosts, situation.standby_replicas, task, owner, next_owner, current)) {
      if (!current.has_standby(task, host->instance)) ++host->load;
      placed.push_back({task, std::string(host->instance)});
      needs_warmup = needs_warmup && host->instance != next_owner;
    }
    if (!needs_warmup) continue;
    if (!grant->revoked) {
      warmups.push_back({task, std::string(next_owner)});
    } else if (current.has_standby(task, next_owner)) {
      placed.push_back({task, std::string(next_owner)});
    }
  }
  std::ranges::stable_partition(warmups, [&](const shared::Standby& warmup) {
    return current.has_standby(warmup.task, warmup.instance);
  });
  warmups.resize(std::min(warmups.size(), situation.max_warmups));
  std::ranges::move(warmups, std::back_inserter(placed));
  std::ranges::sort(placed);
  return placed;
}

}  // namespace weir::coordination
