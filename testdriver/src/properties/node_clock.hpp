#pragma once

#include <algorithm>

#include "cluster/journal.hpp"

namespace weir {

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
  bool see(const sim::Happening& happening) {
    using enum sim::Happening::Kind;
    if (happening.kind == time_reached) time_ = std::max(time_, happening.number);
    if (happening.kind == limit_reached) {
      limit_ = happening.number;
      time_ = std::max(time_, std::min(largest_, limit_));
    }
    return happening.kind == time_reached || happening.kind == limit_reached;
  }

 private:
  Timestamp time_ = no_timestamp;
  Timestamp largest_ = no_timestamp;
  Timestamp limit_ = never;
};

}  // namespace weir
