#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"
#include "broker/broker.hpp"
#include "weir/loop_faults.hpp"

namespace weir::loops {

// In the order of plain::Fault::Kind. They are the verbs of saved files too.
constexpr auto loop_fault_names =
    std::to_array<std::string_view>({"crash", "stop", "pause", "hang", "disconnect", "lose_commit",
                                     "fail_send", "outage", "rebalance", "away"});

constexpr std::size_t index_of(plain::Fault::Kind kind) { return static_cast<std::size_t>(kind); }

// What the poll loops of one simulation share.
struct LoopSite {
  LoopSite(std::uint64_t seed, kernel::Trace::Readers readers)
      : scheduler(seed, std::move(readers)) {}

  void stay_busy_until(Timestamp time) {
    if (time != never) busy_until = std::max(busy_until, time);
  }

  void stay_faulty_until(Timestamp time) {
    stay_busy_until(time);
    if (time != never) faulty_until = std::max(faulty_until, time);
  }

  kernel::Scheduler scheduler;
  broker::Broker broker{scheduler};
  std::set<std::string> groups;

  // When a loop last did some work, or when the last fault will be over.
  Timestamp busy_until = 0;
  // Of the members' max.poll.interval.ms, and of what a broker allows a transaction.
  Duration longest_timeout = std::chrono::minutes(15);
  Timestamp faulty_until = 0;
  // By when every consumer so far has asked to join its group.
  Timestamp joins_until = 0;
  // Polls that gave messages.
  std::int64_t batches = 0;
  // The ClientErrors that have ended a loop.
  std::vector<std::string> errors;
  // The faults that have struck, by kind.
  std::array<std::int64_t, loop_fault_names.size()> struck{};
};

}  // namespace weir::loops
