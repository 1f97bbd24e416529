#include <algorithm>
#include <set>
#include <tuple>

#include "coordination/assignor.hpp"

namespace weir::coordination {
namespace {

class StandbyPlacement {
 public:
  StandbyPlacement(const Situation& situation, std::span<const shared::Grant> grants,
                   std::span<const shared::Standby> current)
      : situation_(situation), current_(current.begin(), current.end()) {
    for (const shared::Grant& grant : grants) grants_[grant.task_epoch.task] = &grant;
    for (const shared::Standby& standby : current) ++loads_[standby.instance];
  }

  std::vector<shared::Standby> place() {
    std::vector<shared::Standby> warmups;
    for (const auto& [task, state] : situation_.tasks) {
      if (state != Statefulness::logged) continue;
      const shared::Grant* grant = grants_[task];
      const std::string owner = grant == nullptr ? "" : shared::instance_of(grant->worker);
      const std::string next = grant == nullptr ? "" : shared::instance_of(grant->successor);
      place_copies(task, owner, next);
      if (next.empty() || next == owner || placed_.contains({task, next})) continue;
      if (!grant->revoked) {
        warmups.push_back({task, next});
      } else if (current_.contains({task, next})) {
        placed_.insert({task, next});
      }
    }
    std::ranges::stable_partition(
        warmups, [&](const shared::Standby& one) { return current_.contains(one); });
    warmups.resize(std::min(warmups.size(), situation_.max_warmups));
    placed_.insert(warmups.begin(), warmups.end());
    return {placed_.begin(), placed_.end()};
  }

 private:
  void place_copies(TaskId task, const std::string& owner, const std::string& next) {
    if (situation_.standby_replicas == 0) return;
    // The next owner's copy will soon be no standby, so one that is elsewhere is worth more.
    std::vector<std::tuple<bool, bool, bool, int, std::string>> candidates;
    for (const auto& [name, report] : situation_.instances) {
      if (name == owner || std::ranges::binary_search(report.unavailable, task)) continue;
      const bool is_kept = current_.contains({task, name}) && name != next;
      const bool has_data = std::ranges::binary_search(report.stored, task);
      candidates.emplace_back(!is_kept, name != next, !has_data, loads_[name], name);
    }
    std::ranges::sort(candidates);
    candidates.resize(std::min(candidates.size(), situation_.standby_replicas));
    for (const auto& candidate : candidates) {
      const shared::Standby standby{task, std::get<std::string>(candidate)};
      if (!current_.contains(standby)) ++loads_[standby.instance];
      placed_.insert(standby);
    }
  }

  const Situation& situation_;
  std::set<shared::Standby> current_;
  std::map<TaskId, const shared::Grant*> grants_;
  std::map<std::string, int> loads_;
  std::set<shared::Standby> placed_;
};

}  // namespace

std::vector<shared::Standby> place_standbys(const Situation& situation,
                                            std::span<const shared::Grant> grants,
                                            std::span<const shared::Standby> current) {
  return StandbyPlacement(situation, grants, current).place();
}

}  // namespace weir::coordination
