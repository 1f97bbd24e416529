#pragma once

#include <algorithm>
#include <string>

#include "operators/operator.hpp"
#include "state/state_store.hpp"

namespace weir::operators {

// An operator's stream time: the largest timestamp that has reached it, as far as its limit allows.
// It is committed under the name of a store, since a node's generated name shifts more easily.
class StreamTime {
 public:
  StreamTime(const OperatorContext& context, const std::string& store)
      : time_(context.task.committed.clock("time:" + store)),
        largest_(context.task.layout.order().node_limits(context.id).empty()
                     ? time_
                     : context.task.committed.clock("largest:" + store)),
        limit_(context.task.time_limits[context.id]),
        follows_limit_(context.store != nullptr && context.store->spec().regroups_windows) {}

  Timestamp now() const { return time_; }

  void note_record(Timestamp timestamp) {
    largest_ = std::max(largest_, timestamp);
    time_ = std::max(time_, std::min(timestamp, limit_));
  }

  // For Operator::on_advance(). No limit holds an advance, as it comes behind all that is older.
  void advance(Timestamp time) {
    time_ = std::max({time_, time, follows_limit_ ? limit_ : std::min(largest_, limit_)});
  }

 private:
  Timestamp& time_;
  Timestamp& largest_;
  const Timestamp& limit_;
  bool follows_limit_;
};

// The least timestamp that the result of a window can have, if that is not closed at `stream_time`.
inline Timestamp first_open_timestamp(const WindowSpec& windows, Timestamp stream_time) {
  const Timestamp first_end =
      after(std::max(windows.last_closed_end(std::max<Timestamp>(stream_time, 0)), no_timestamp),
            Duration(1));
  if (windows.kind() == detail::WindowKind::session) return first_end;
  const Timestamp start = std::max<Timestamp>(first_end - windows.size().count(), 0);
  const std::int64_t advance = windows.advance().count();
  return after(start, Duration((advance - (start % advance)) % advance));
}

}  // namespace weir::operators
