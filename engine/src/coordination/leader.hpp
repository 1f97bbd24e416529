#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "config/settings.hpp"
#include "coordination/assignor.hpp"
#include "coordination/control_feed.hpp"

namespace weir::coordination {

// Plans who owns which task, for one generation of the consumer group.
//
// A task moves only after its owner released it or was fenced, and a leader fences its predecessor
// before it reads the plan. So a wrong guess about who is alive, or about who leads, costs time but
// never gives a task two owners that can commit.
class Leader {
 public:
  Leader(const Layout& layout, const config::Settings& settings, const Ports& ports,
         const ControlFeed& feed, std::string instance_name);

  Progress step() { return deposed() ? Progress::idle : (this->*next_step_)(); }
  // The leader's producer has failed, most likely because another instance took the lead. Make a
  // new Leader if the group still says that this instance leads.
  bool deposed() const { return next_step_ == nullptr; }
  // By the steady clock, when the first reservation expires.
  Timestamp deadline() const { return next_step_ == &Leader::plan ? replan_at_ : never; }

 private:
  using Step = Progress (Leader::*)();

  // The steps, in their order. The last three lead back to plan().
  Progress fence_predecessor();
  Progress ask_for_members();
  Progress ask_for_ends();
  Progress catch_up();
  Progress plan();
  Progress fence_worker();
  Progress send_plan();
  Progress commit_plan();

  Progress move_on(const Status& status, Step next, std::string_view action);
  void update_situation(const std::map<std::string, std::string>& refused);
  std::optional<std::string> next_to_fence() const;
  std::int64_t next_version() const;

  const Layout& layout_;
  const config::Settings& settings_;
  Ports ports_;
  const ControlFeed& feed_;
  std::string instance_name_;
  std::unique_ptr<Producer> producer_;
  Step next_step_ = &Leader::fence_predecessor;

  std::set<std::string> members_;
  std::vector<OffsetRange> ends_;
  // The last plan in the log, which the feed may not have yet.
  std::optional<shared::Plan> plan_;
  // Kept from plan to plan, since little of it changes.
  Situation situation_;
  std::optional<std::uint64_t> planned_at_changes_;
  Timestamp replan_at_ = never;

  std::set<std::string> fenced_;
  std::string being_fenced_;
  std::unique_ptr<Producer> fencer_;
  Record next_plan_;
};

}  // namespace weir::coordination
