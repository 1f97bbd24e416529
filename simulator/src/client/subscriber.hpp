#pragma once

#include <functional>
#include <memory>

#include "client/connection.hpp"
#include "ports/subscriber.hpp"

namespace weir::sim {

// `owner` is how the story names it. `excused` gives the time so far that is not to count towards
// max.poll.interval.ms. Throws Error for a topic that does not exist.
std::unique_ptr<Subscriber> make_subscriber(Connection& connection, std::string owner,
                                            const Subscription& subscription,
                                            std::function<Duration()> excused);

}  // namespace weir::sim
