#include "operators/write_limits.hpp"

#include <fmt/format.h>

#include "base/time.hpp"

namespace weir::operators {

void require_writable(const Layout& layout, const WriteRules& rules, Outside& outside,
                      TopicId topic, std::size_t size, Timestamp timestamp) {
  const TopicState& limits = (*rules.topics)[topic];
  if (size > limits.max_record_bytes) {
    throw UnwritableRecord(fmt::format(
        "a record for topic '{}' is too large, at {} bytes ({} is {})", layout.topic(topic).name,
        size,
        limits.limited_by_producer ? "producer.message.max.bytes" : "the topic's max.message.bytes",
        limits.max_record_bytes));
  }
  const bool surely_in_bounds =
      timestamp <= after(rules.as_of, limits.max_ahead) && limits.max_behind == Duration::max();
  // A record with no timestamp gets the wall clock's.
  if (surely_in_bounds || timestamp < 0) return;
  const Timestamp now = outside.wall_clock();
  const bool ahead = timestamp > after(now, limits.max_ahead);
  if (!ahead && now <= after(timestamp, limits.max_behind)) return;
  throw UnwritableRecord(fmt::format(
      "a record for topic '{}' has the timestamp {}, which is too far {} the clock (the topic's "
      "message.timestamp.{}.max.ms is {})",
      layout.topic(topic).name, timestamp, ahead ? "ahead of" : "behind",
      ahead ? "after" : "before", (ahead ? limits.max_ahead : limits.max_behind).count()));
}

}  // namespace weir::operators
