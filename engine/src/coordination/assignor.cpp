#include "coordination/assignor.hpp"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "base/time.hpp"

namespace weir::coordination {
namespace {

// A live worker.
struct Candidate {
  const std::string& instance;
  const shared::Report& report;
  const shared::WorkerReport& worker;
  // The tasks that it is to have once all moves are done, sorted.
  std::vector<TaskId> tasks;
  std::size_t quota = 0;

  int tasks_of(std::int32_t subtopology) const {
    return static_cast<int>(
        std::ranges::equal_range(tasks, subtopology, {}, &TaskId::subtopology).size());
  }
  bool has_room() const { return tasks.size() < quota; }
  bool can_open(TaskId task) const { return !std::ranges::binary_search(report.unavailable, task); }
};

struct Placement {
  TaskId task;
  Statefulness state = Statefulness::stateless;
  // The task's present or imminent owner, and the worker on which it is to end up.
  Candidate* owner = nullptr;
  Candidate* home = nullptr;
  // Null if the grant is to be new.
  const shared::Grant* grant = nullptr;
  // The disk of its last owner, if that one did not release it.
  std::string_view lost_from;
  std::optional<Timestamp> reserved_until;
};

// How much of a task's state an instance has, from most to least.
enum class Warmth : std::uint8_t { caught_up, following, stored, cold };

class Assignor {
 public:
  Assignor(const Situation& situation, const shared::Plan& current)
      : situation_(situation), current_(current) {
    candidates_.reserve(situation.instances.size());
    for (const auto& [name, report] : situation.instances) {
      for (const shared::WorkerReport& worker : report.workers)
        candidates_.push_back({name, report, worker});
    }
    for (Candidate& candidate : candidates_)
      candidate.tasks.reserve(2 * situation.tasks.size() / candidates_.size());
    placements_.reserve(situation.tasks.size());
    for (const auto& [task, state] : situation.tasks) placements_.push_back({task, state});
  }

  shared::Plan assign(std::int64_t version) {
    shared::Plan plan{.version = version};
    plan.grants.reserve(placements_.size());
    for (const shared::Grant& grant : current_.grants) carry_over(grant, plan);
    for (const shared::Reservation& reservation : current_.reservations) carry_over(reservation);
    for (Placement& placement : placements_) {
      if (placement.owner == nullptr) fail_over(placement);
    }
    set_quotas();
    fill(Warmth::stored);
    fill(Warmth::cold);
    for (Candidate& candidate : candidates_) {
      while (candidate.tasks.size() > candidate.quota && move_one_from(candidate)) {
      }
    }

    for (const Placement& placement : placements_) write(placement, plan);
    std::ranges::sort(plan.grants, {}, &shared::Grant::task_epoch);
    plan.standbys = place_standbys(situation_, plan, current_);
    for (const auto& [name, report] : situation_.instances)
      plan.instances.emplace_hint(plan.instances.end(), name, report.location);
    plan.reads_writers = std::ranges::all_of(
        situation_.instances, [](const auto& instance) { return instance.second.reads_writers; });
    return plan;
  }

 private:
  Candidate* candidate_of(const std::string& worker) {
    const auto found = std::ranges::find_if(
        candidates_, [&](const Candidate& candidate) { return candidate.worker.name == worker; });
    return found == candidates_.end() ? nullptr : &*found;
  }

  // Null for a task of another version's topology.
  Placement* placement_of(TaskId task) {
    const auto found = std::ranges::lower_bound(placements_, task, {}, &Placement::task);
    return found != placements_.end() && found->task == task ? &*found : nullptr;
  }

  static void set_home(Placement& placement, Candidate* home) {
    const TaskId task = placement.task;
    if (Candidate* before = std::exchange(placement.home, home))
      before->tasks.erase(std::ranges::lower_bound(before->tasks, task));
    if (home != nullptr) home->tasks.insert(std::ranges::lower_bound(home->tasks, task), task);
  }

  Warmth warmth(const Candidate& candidate, TaskId task) const {
    if (current_.has_standby(task, candidate.instance)) {
      return std::ranges::binary_search(candidate.report.caught_up, task) ? Warmth::caught_up
                                                                          : Warmth::following;
    }
    return std::ranges::binary_search(candidate.report.stored, task) ? Warmth::stored
                                                                     : Warmth::cold;
  }

  void carry_over(const shared::Grant& grant, shared::Plan& plan) {
    const TaskId task = grant.task_epoch.task;
    Candidate* owner = candidate_of(grant.worker);
    const bool released =
        owner != nullptr && std::ranges::count(owner->worker.released, grant.task_epoch) > 0;
    Placement* const known = placement_of(task);
    if (known == nullptr) {
      if (owner != nullptr && !released) plan.grants.emplace_back(grant).revoked = true;
      return;
    }
    Placement& placement = *known;
    Candidate* successor = candidate_of(grant.successor);
    if (successor != nullptr && !successor->can_open(task)) successor = nullptr;
    if (owner == nullptr) {
      const auto instance = current_.instances.find(shared::instance_of(grant.worker));
      if (instance != current_.instances.end()) placement.lost_from = instance->second.disk;
    } else if (released) {
      placement.owner = successor;
      set_home(placement, successor);
    } else {
      placement.owner = owner;
      placement.grant = &grant;
      set_home(placement, successor != nullptr || grant.revoked ? successor : owner);
    }
  }

  void carry_over(const shared::Reservation& reservation) {
    Placement* const placement = placement_of(reservation.task);
    if (placement == nullptr) return;
    placement->lost_from = reservation.disk;
    placement->reserved_until = reservation.until;
  }

  // Sub-topologies differ in cost, so each should be spread.
  template <class Suits>
  Candidate* least_loaded(TaskId task, const Suits& suits) {
    const auto cost = [&](const Candidate& candidate) {
      return std::pair(candidate.tasks_of(task.subtopology), candidate.tasks.size());
    };
    Candidate* best = nullptr;
    for (Candidate& candidate : candidates_) {
      if (candidate.can_open(task) && suits(candidate) &&
          (best == nullptr || cost(candidate) < cost(*best)))
        best = &candidate;
    }
    return best;
  }

  void fail_over(Placement& placement) {
    const TaskId task = placement.task;
    const std::optional<Timestamp> reserved_until = std::exchange(placement.reserved_until, {});
    if (placement.state == Statefulness::stateless) return;
    const auto take = [&](const auto& suits) {
      placement.owner = least_loaded(task, suits);
      set_home(placement, placement.owner);
      return placement.owner != nullptr;
    };
    const auto is_back = [&](const Candidate& candidate) {
      return !placement.lost_from.empty() && candidate.report.location.disk == placement.lost_from;
    };
    if (take([&](Candidate& candidate) {
          return is_back(candidate) && warmth(candidate, task) != Warmth::cold;
        }) ||
        take([&](Candidate& candidate) { return warmth(candidate, task) == Warmth::caught_up; }) ||
        take(is_back))
      return;

    // No longer than from now, in case an earlier leader's clock was ahead.
    const Timestamp until = std::min(reserved_until.value_or(never),
                                     after(situation_.wall_clock, situation_.restart_delay));
    if (!placement.lost_from.empty() && until > situation_.wall_clock &&
        std::ranges::none_of(candidates_, is_back)) {
      placement.reserved_until = until;
      return;
    }
    take([&](Candidate& candidate) { return warmth(candidate, task) == Warmth::following; });
  }

  // The spare tasks are spread over the instances, and otherwise stay with those who have most.
  void set_quotas() {
    if (candidates_.empty()) return;
    const auto count = static_cast<std::size_t>(std::ranges::count_if(
        placements_, [](const Placement& placement) { return !placement.reserved_until; }));
    const std::size_t even = count / candidates_.size();
    for (Candidate& candidate : candidates_) candidate.quota = even;
    std::map<const shared::Report*, double> share_with_spares;  // never iterated
    for (std::size_t spares = count % candidates_.size(); spares > 0; --spares) {
      Candidate& candidate = *std::ranges::min_element(candidates_, {}, [&](const Candidate& each) {
        return std::tuple(each.quota, share_with_spares[&each.report], -std::ssize(each.tasks));
      });
      ++candidate.quota;
      share_with_spares[&candidate.report] +=
          1.0 / static_cast<double>(candidate.report.workers.size());
    }
  }

  // Finds homes at least this warm for the tasks that have none.
  void fill(Warmth wanted) {
    for (Placement& placement : placements_) {
      const TaskId task = placement.task;
      if (placement.home != nullptr || placement.reserved_until) continue;
      Candidate* home = least_loaded(task, [&](const Candidate& candidate) {
        return candidate.has_room() && warmth(candidate, task) <= wanted;
      });
      if (home == nullptr && wanted == Warmth::cold)
        home = least_loaded(task, [](const Candidate&) { return true; });
      set_home(placement, home);
    }
  }

  bool move_one_from(Candidate& donor) {
    std::optional<std::tuple<bool, int, bool, Warmth, bool, std::int32_t, std::int32_t>> least;
    std::pair<Placement*, Candidate*> best;
    for (Candidate& receiver : candidates_) {
      if (!receiver.has_room()) continue;
      for (const TaskId task : donor.tasks) {
        if (!receiver.can_open(task)) continue;
        Placement& placement = *placement_of(task);
        const Candidate* owner = placement.owner;
        const int spread = std::clamp(
            donor.tasks_of(task.subtopology) - receiver.tasks_of(task.subtopology), 0, 2);
        const std::tuple cost(owner != &receiver, -spread, !is_ready(receiver, placement),
                              warmth(receiver, task), owner == &donor, -task.subtopology,
                              -task.partition);
        if (least && *least <= cost) continue;
        least = cost;
        best = {&placement, &receiver};
      }
    }
    if (least) set_home(*best.first, best.second);
    return least.has_value();
  }

  bool is_ready(const Candidate& candidate, const Placement& placement) const {
    return placement.state != Statefulness::logged || situation_.max_warmups == 0 ||
           placement.owner == nullptr || placement.owner->instance == candidate.instance ||
           warmth(candidate, placement.task) == Warmth::caught_up;
  }

  void write(const Placement& placement, shared::Plan& plan) const {
    const TaskId task = placement.task;
    if (placement.reserved_until) {
      plan.reservations.push_back(
          {task, std::string(placement.lost_from), *placement.reserved_until});
      return;
    }
    const Candidate* home = placement.home;
    const bool ready = home != nullptr && is_ready(*home, placement);
    const Candidate* owner = ready && placement.grant == nullptr ? home : placement.owner;
    if (owner == nullptr) return;
    shared::Grant grant =
        placement.grant != nullptr
            ? *placement.grant
            : shared::Grant{{task, plan.version}, owner->worker.name, owner->worker.transactional};
    grant.revoked = grant.revoked || (ready && home != owner);
    grant.successor = home != nullptr && (home != owner || grant.revoked) ? home->worker.name : "";
    plan.grants.push_back(std::move(grant));
  }

  const Situation& situation_;
  const shared::Plan& current_;
  std::vector<Candidate> candidates_;
  // Sorted by task.
  std::vector<Placement> placements_;
};

}  // namespace

shared::Plan assign(const Situation& situation, const shared::Plan& current, std::int64_t version) {
  return Assignor(situation, current).assign(version);
}

}  // namespace weir::coordination
