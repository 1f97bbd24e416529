// What the engine tells of its work. Production counts it; the simulator records it for the
// property checkers, and aims faults by it. The engine does the same whoever listens.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ports/record.hpp"
#include "topology/graph.hpp"
#include "topology/task_id.hpp"

namespace weir {

enum class DropReason : std::uint8_t {
  null_key,
  null_value,
  window_closed,
  null_key_at_repartition
};

// Kafka Streams loses null keys before a repartition silently, so its metric leaves them out.
constexpr bool counts_in_dropped_records(DropReason reason) {
  return reason != DropReason::null_key_at_repartition;
}

constexpr std::string_view to_string(DropReason reason) {
  switch (reason) {
    case DropReason::null_key:
      return "null key";
    case DropReason::null_value:
      return "null value";
    case DropReason::window_closed:
      return "window closed";
    case DropReason::null_key_at_repartition:
      return "null key before a repartition";
  }
  return {};
}

// A step of the engine ends at each of these. Commits with no input behind them reach none.
enum class Milestone : std::uint8_t {
  // Outputs and changelogs are in the log; the offsets are not.
  before_commit,
  // The offsets are committed; the local disk does not have the writes.
  after_commit,
  // Changelog records were applied, and the task does not run yet.
  during_restore,
};

class Observer {
 public:
  virtual ~Observer() = default;

  virtual void reached(Milestone /*milestone*/) {}
  // `worker` is the name of the producer that the task's writes will go through.
  virtual void task_opened(TaskId /*task*/, const std::string& /*worker*/, std::int64_t /*epoch*/) {
  }
  virtual void task_closed(TaskId /*task*/) {}

  // All that drives a task. Doing the same to a fresh task gives the same results.
  virtual void consumed(TaskId /*task*/, NodeId /*source*/, Offset /*offset*/) {}
  virtual void advance_requested(TaskId /*task*/, Timestamp /*time*/) {}
  virtual void caches_flushed(TaskId /*task*/) {}

  // What came of it. Records are told of only at nodes that have a store.
  virtual void record_reached(TaskId /*task*/, NodeId /*node*/, Timestamp /*timestamp*/,
                              bool /*has_key*/) {}
  virtual void record_left(TaskId /*task*/, NodeId /*node*/) {}
  virtual void time_reached(TaskId /*task*/, NodeId /*node*/, Timestamp /*time*/) {}
  virtual void dropped(TaskId /*task*/, NodeId /*node*/, DropReason /*reason*/) {}
  // A row or a held result was written or taken out again, under the table's serialized key.
  virtual void stored(TaskId /*task*/, StoreId /*store*/, BytesView /*key*/,
                      std::optional<BytesView> /*value*/) {}
  virtual void released(TaskId /*task*/, StoreId /*store*/, BytesView /*key*/,
                        std::optional<BytesView> /*value*/) {}
};

}  // namespace weir
