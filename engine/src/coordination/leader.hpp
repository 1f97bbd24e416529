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

  Progress step();
  // The leader's producer has failed, most likely because another instance took the lead. Make a
  // new Leader if the group still says that this instance leads.
  bool deposed() const { return state_ == State::deposed; }
  // By the steady clock, when the first reservation expires.
  Timestamp deadline() const { return state_ == State::planning ? replan_at_ : never; }

 private:
  enum class State : std::uint8_t {
    fencing_predecessor,
    asking_for_members,
    asking_for_ends,
    catching_up,
    planning,
    fencing_worker,
    sending_plan,
    committing_plan,
    deposed,
  };

  Progress move_on(const Status& status, State next, std::string_view action);
  Progress ask_for_members();
  Progress ask_for_ends();
  Progress catch_up();
  Progress plan();
  Progress fence_worker();

  Situation situation(const std::map<std::string, std::string>& refused) const;
  std::optional<std::string> next_to_fence(const Situation& situation) const;
  std::int64_t next_version() const;

  const Layout& layout_;
  const config::Settings& settings_;
  Ports ports_;
  const ControlFeed& feed_;
  std::string instance_name_;
  std::unique_ptr<Producer> producer_;
  State state_ = State::fencing_predecessor;

  std::set<std::string> members_;
  std::vector<OffsetRange> ends_;
  // The last plan in the log, which the feed may not have yet.
  std::optional<shared::Plan> plan_;
  std::optional<std::uint64_t> planned_at_changes_;
  Timestamp replan_at_ = never;

  std::set<std::string> fenced_;
  std::string being_fenced_;
  std::unique_ptr<Producer> fencer_;
  Record next_plan_;
};

}  // namespace weir::coordination
