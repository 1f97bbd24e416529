#include "properties/evidence.hpp"

#include <fmt/format.h>

#include <limits>

#include "support/binary.hpp"

namespace weir {

void Findings::fail(Violation violation) {
  if (!violation_) violation_ = std::move(violation);
}

void Findings::fail_unless_overwritten(TaskId task, Violation violation) {
  if (!journal_.overwritten.contains(task)) {
    fail(std::move(violation));
  } else if (warned_.emplace(task, violation.property).second) {
    warnings_.push_back(fmt::format(
        "{}: {} (a former owner of task {} wrote after the hand-over, which at_least_once cannot "
        "prevent)",
        to_string(violation.property), violation.message, to_string(task)));
  }
}

std::optional<StoreId> store_concerned(const Graph& graph, const sim::Happening& happening) {
  using enum sim::Happening::Kind;
  const sim::Happening::Kind kind = happening.kind;
  if (kind == stored || kind == released) return happening.subject;
  if (kind == consumed || kind == advance_requested || kind == caches_flushed) return std::nullopt;
  const std::vector<StoreId>& stores = graph.nodes[happening.subject].stores;
  return stores.empty() ? std::nullopt : std::optional(stores.front());
}

Timestamp window_start_in(BytesView windowed_key) {
  return BinaryReader(windowed_key.substr(windowed_key.size() - sizeof(Timestamp)))
      .get<Timestamp>();
}

bool window_is_closed(Timestamp start, const TimeWindows& windows, Timestamp stream_time) {
  // Two numbers that are not negative cannot overflow an unsigned sum.
  const auto wide = [](std::int64_t number) { return static_cast<std::uint64_t>(number); };
  const std::uint64_t end = std::min(wide(start) + wide(windows.size().count()),
                                     wide(std::numeric_limits<Timestamp>::max()));
  return stream_time >= 0 && end + wide(windows.grace().count()) <= wide(stream_time);
}

}  // namespace weir
