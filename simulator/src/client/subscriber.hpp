#pragma once

#include <functional>
#include <memory>

#include "client/connection.hpp"
#include "ports/log.hpp"

namespace weir::client {

// A broker's group.initial.rebalance.delay.ms.
constexpr Duration longest_first_join{3'000};

// Refuses the offsets of a partition that does not exist.
Status check_known(broker::Topics& topics, std::span<const CommittedOffset> offsets);

// For a user's poll loop, which the story calls `owner`. Its first join may be delayed, and it must
// poll within max.poll.interval.ms, not counting the total time that `excused` gives. Throws Error
// for a topic that does not exist.
std::unique_ptr<Subscriber> make_subscriber(Connection& connection, std::string owner,
                                            const GroupSubscription& subscription,
                                            std::function<Duration()> excused);

}  // namespace weir::client
