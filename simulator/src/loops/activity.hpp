#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "base/time.hpp"

namespace weir::loops {

// What the poll loops of one world have done, by which that world tells when they are at rest.
struct Activity {
  void stay_busy_until(Timestamp time) {
    if (time != never) busy_until = std::max(busy_until, time);
  }

  void stay_faulty_until(Timestamp time) {
    stay_busy_until(time);
    if (time != never) faulty_until = std::max(faulty_until, time);
  }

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
};

}  // namespace weir::loops
