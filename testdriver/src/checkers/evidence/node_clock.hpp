#pragma once

#include <algorithm>

#include "journal/journal.hpp"

namespace weir::checkers {

// What an operator's stream time should be, by what has happened to it.
class NodeClock {
 public:
  NodeClock() = default;
  // Windows that are regrouped close with no later record.
  explicit NodeClock(const StoreSpec& store)
      : largest_(store.regroups_windows ? never : no_timestamp) {}

  Timestamp now() const { return time_; }

  void see_record(Timestamp timestamp) {
    largest_ = std::max(largest_, timestamp);
    time_ = std::max(time_, std::min(timestamp, limit_));
  }

  // False unless it is an advance or a new limit.
  bool see(const journal::TaskEvent& event) {
    using enum journal::TaskEvent::Kind;
    if (event.kind == time_reached) time_ = std::max(time_, event.number);
    if (event.kind == limit_reached) {
      limit_ = event.number;
      time_ = std::max(time_, std::min(largest_, limit_));
    }
    return event.kind == time_reached || event.kind == limit_reached;
  }

 private:
  Timestamp time_ = no_timestamp;
  Timestamp largest_ = no_timestamp;
  Timestamp limit_ = never;
};

}  // namespace weir::checkers
