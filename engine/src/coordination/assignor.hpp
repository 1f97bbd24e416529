#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "shared/control_messages.hpp"

namespace weir::coordination {

enum class Statefulness : std::uint8_t { stateless, unlogged, logged };

// All that a plan depends on, besides the previous plan.
struct Situation {
  std::map<TaskId, Statefulness> tasks;
  // The instances that are alive, with those of their workers that are. All other owners must have
  // been fenced.
  std::map<std::string, shared::Report, std::less<>> instances;
  std::size_t standby_replicas = 0;
  std::size_t max_warmups = 0;
  Duration restart_delay{0};
  Timestamp wall_clock = 0;
};

// The plan that follows `current`; its new grants have the epoch `version`.
//
// A task that has lost its owner goes where it can run soonest, whatever the loads. Those are then
// brought to at most one apart, with as few moves as that takes. A task that is to move names its
// successor, is revoked once that one's instance has warmed up, and is granted again once it has
// been released.
shared::Plan assign(const Situation& situation, const shared::Plan& current, std::int64_t version);

// For assign(): the standbys and warm-ups that go with the grants of `next`. None moves while it is
// of use.
std::vector<shared::Standby> place_standbys(const Situation& situation, const shared::Plan& next,
                                            const shared::Plan& current);

}  // namespace weir::coordination
