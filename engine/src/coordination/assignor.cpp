#include "coordination/assignor.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

namespace weir {
namespace {

struct Load {
  const LiveWorker* worker = nullptr;
  // The grants that it keeps.
  std::vector<Grant> grants;
  std::map<std::int32_t, int> per_subtopology;
  std::size_t quota = 0;

  bool has_room() const { return grants.size() < quota; }

  void keep(Grant grant) {
    ++per_subtopology[grant.tenure.task.subtopology];
    grants.push_back(std::move(grant));
  }

  void grant(TaskId task, std::int64_t epoch) {
    keep({{task, epoch}, worker->report->name, worker->report->transactional});
  }

  // Sub-topologies differ in cost, so each should be spread: it gives up what it has most of.
  Grant give_up_one() {
    const auto most = std::ranges::max_element(grants, {}, [&](const Grant& grant) {
      return std::pair(per_subtopology[grant.tenure.task.subtopology], grant.tenure.task);
    });
    Grant grant = std::move(*most);
    grants.erase(most);
    --per_subtopology[grant.tenure.task.subtopology];
    return grant;
  }
};

void set_quotas(std::vector<Load>& loads, std::size_t tasks) {
  // The spare tasks stay with those who have the most, so that they need not move.
  std::ranges::stable_sort(loads, std::greater(),
                           [](const Load& load) { return load.grants.size(); });
  for (std::size_t i = 0; i < loads.size(); ++i) {
    loads[i].quota = (tasks / loads.size()) + (i < tasks % loads.size() ? 1 : 0);
  }
}

// Grants `task` to the best worker that has room, and its state on disk if `only_with_state`.
bool place(TaskId task, std::vector<Load>& loads, bool only_with_state, std::int64_t epoch) {
  const auto cost = [&](Load& load) {
    return std::pair(load.per_subtopology[task.subtopology], load.grants.size());
  };
  Load* best = nullptr;
  for (Load& load : loads) {
    if (!load.has_room()) continue;
    if (only_with_state && std::ranges::count(load.worker->stored, task) == 0) continue;
    if (best == nullptr || cost(load) < cost(*best)) best = &load;
  }
  if (best != nullptr) best->grant(task, epoch);
  return best != nullptr;
}

}  // namespace

std::vector<Grant> assign(std::span<const TaskId> tasks, std::span<const LiveWorker> workers,
                          std::span<const Grant> current, std::int64_t epoch) {
  std::vector<Load> loads;
  for (const LiveWorker& worker : workers) loads.push_back({.worker = &worker});

  std::vector<Grant> grants;
  std::set<TaskId> free(tasks.begin(), tasks.end());
  for (Grant grant : current) {
    const auto owner = std::ranges::find(
        loads, grant.worker, [](const Load& load) -> auto& { return load.worker->report->name; });
    if (owner == loads.end()) continue;
    if (std::ranges::count(owner->worker->report->released, grant.tenure) > 0) continue;
    const bool in_topology = free.erase(grant.tenure.task) > 0;
    grant.revoked = grant.revoked || !in_topology;
    if (grant.revoked) {
      grants.push_back(std::move(grant));
    } else {
      owner->keep(std::move(grant));
    }
  }

  set_quotas(loads, tasks.size());
  for (Load& load : loads) {
    while (load.grants.size() > load.quota) {
      grants.push_back(load.give_up_one());
      grants.back().revoked = true;
    }
  }
  std::vector<TaskId> without_state;
  for (const TaskId task : free) {
    if (!place(task, loads, true, epoch)) without_state.push_back(task);
  }
  for (const TaskId task : without_state) place(task, loads, false, epoch);

  for (const Load& load : loads)
    grants.insert(grants.end(), load.grants.begin(), load.grants.end());
  std::ranges::sort(grants, {}, &Grant::tenure);
  return grants;
}

}  // namespace weir
