// What the engine counts. Actors add to these as they work, and any thread may read them.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/guarded.hpp"
#include "metrics/metric_cell.hpp"
#include "ports/observer.hpp"
#include "topology/graph.hpp"

namespace weir::metrics {

// A counter that only one thread at a time writes, so adding needs no locked instruction.
class Count {
 public:
  void add(std::int64_t amount = 1) { set(get() + amount); }
  void set(std::int64_t value) { value_.store(value, std::memory_order_relaxed); }
  std::int64_t get() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::int64_t> value_ = 0;
};

// A histogram of milliseconds, up to a week.
struct Durations {
  static constexpr auto bounds = std::to_array<std::int64_t>(
      {0,       5,         10,        25,        50,         100,        250,        500,
       1'000,   2'000,     5'000,     10'000,    30'000,     60'000,     120'000,    300'000,
       600'000, 1'800'000, 3'600'000, 7'200'000, 21'600'000, 86'400'000, 604'800'000});

  void add(std::int64_t millis) {
    const auto fits = [&](std::int64_t bound) { return millis <= bound; };
    counts[static_cast<std::size_t>(std::ranges::find_if(bounds, fits) - bounds.begin())].add();
    if (millis > 0) sum.add(millis);
  }

  std::array<Count, bounds.size() + 1> counts;
  Count sum;
};

struct ProcessorMetric {
  Metric::Kind kind = Metric::Kind::counter;
  std::string help;
  detail::MetricCell cell;
};

struct NodeMetrics {
  // At a source or a sink.
  Count records;
  Count bytes;
  // At a source.
  Count lag;
  std::array<Count, drop_reason_count> drops;
  Count errors;
  // By name. None is ever removed, as handles point to them.
  Guarded<std::map<std::string, ProcessorMetric>> own;
};

struct StoreMetrics {
  Count logged_records;
  Count logged_bytes;
  Count changelog_start;
  Count changelog_end;
  // As the active task, and as a standby.
  std::array<Count, 2> restored;
  Count left_to_restore;
  // Only for a suppress buffer.
  Count held_records;
  Count held_bytes;
  // How late the records were that reached a window store.
  Durations lateness;
};

// One task's metrics. They add up over all the times that this instance has had the task.
struct TaskMetrics {
  explicit TaskMetrics(const Graph& graph)
      : nodes(graph.nodes.size()), stores(graph.stores.size()) {}

  // By NodeId and StoreId.
  std::vector<NodeMetrics> nodes;
  std::vector<StoreMetrics> stores;
  Count last_restore_millis;
  Guarded<std::optional<TaskId>> held_back_by;
};

struct WorkerMetrics {
  Durations commits;
  Count rollbacks;
  Count failures;
  Count cache_bytes;
  Count input_buffer_bytes;
  Count uncommitted_bytes;
};

}  // namespace weir::metrics
