// What the engine tells of its work. Production counts it; the simulator records it for the
// property checkers, and aims faults by it. The engine does the same whoever listens.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/ids.hpp"
#include "base/origin.hpp"
#include "base/record.hpp"
#include "ports/topic_state.hpp"
#include "weir/detail/rows.hpp"
#include "weir/listeners.hpp"

namespace weir::inline ports {

enum class DropReason : std::uint8_t {
  null_key,
  null_value,
  window_closed,
  null_key_at_repartition,
  // No drop: it missed a window, and went to the stream of late records.
  diverted_as_late,
  negative_timestamp,
  no_partition,
  expired,
  outdated,
  null_foreign_key,
  stale_reply,
  undecodable,
  processing_failed,
  unwritable,
};
constexpr std::size_t drop_reason_count = static_cast<std::size_t>(DropReason::unwritable) + 1;

// Kafka Streams loses null keys before a repartition silently, so its metric leaves them out.
constexpr bool counts_in_dropped_records(DropReason reason) {
  return reason != DropReason::null_key_at_repartition && reason != DropReason::diverted_as_late;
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
    case DropReason::diverted_as_late:
      return "late, and diverted";
    case DropReason::negative_timestamp:
      return "negative timestamp";
    case DropReason::no_partition:
      return "no partition chosen";
    case DropReason::expired:
      return "older than its store keeps";
    case DropReason::outdated:
      return "older than its row in a versioned table";
    case DropReason::null_foreign_key:
      return "null foreign key";
    case DropReason::stale_reply:
      return "reply for a row that has changed since";
    case DropReason::undecodable:
      return "undecodable";
    case DropReason::processing_failed:
      return "processing failed";
    case DropReason::unwritable:
      return "unwritable";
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
  // The transaction's end is asked for and not yet answered. Under at-least-once, the outputs and
  // changelogs are on their way.
  during_commit,
  // A task is to move, and its owner has not released it yet.
  during_handover,
};

class Observer {
 public:
  virtual ~Observer() = default;

  virtual void reached(Milestone /*milestone*/) {}
  virtual void state_changed(ApplicationState /*from*/, ApplicationState /*to*/) {}
  // `worker` is the name of the producer that the task's writes will go through.
  virtual void task_opened(TaskId /*task*/, const std::string& /*worker*/, std::int64_t /*epoch*/) {
  }
  virtual void restoring(TaskId /*task*/, const RestoreProgress& /*progress*/) {}
  // auto.offset.reset=latest has passed over the offsets from `from` up to `to`.
  virtual void passed_over(TaskId /*task*/, NodeId /*source*/, Offset /*from*/, Offset /*to*/) {}
  virtual void task_closed(TaskId /*task*/) {}
  // The task has begun to wait for one upstream that has older input to read, or waits no more.
  virtual void held_back(TaskId /*task*/, std::optional<TaskId> /*by*/) {}

  // All that drives a task. Doing the same to a fresh task gives the same results.
  virtual void started(TaskId /*task*/) {}
  virtual void consumed(TaskId /*task*/, NodeId /*source*/, Offset /*offset*/) {}
  virtual void advance_requested(TaskId /*task*/, Timestamp /*time*/) {}
  virtual void limit_set(TaskId /*task*/, LimitId /*limit*/, Timestamp /*time*/) {}
  virtual void caches_flushed(TaskId /*task*/) {}
  virtual void alarm_fired(TaskId /*task*/, NodeId /*node*/, std::size_t /*alarm*/,
                           Timestamp /*wall_clock*/) {}
  // What the worker's writes go by until its next commit or abort.
  virtual void rules_set(const WriteRules& /*rules*/) {}
  // And the answers that it got from outside meanwhile.
  virtual void clock_read(TaskId /*task*/, Timestamp /*wall_clock*/) {}
  virtual void global_read(TaskId /*task*/, StoreId /*store*/, BytesView /*key*/,
                           std::span<const detail::StoredRow> /*rows*/,
                           const detail::ScanCursor& /*cursor*/) {}

  // Each instance drops such a record for itself, and again whenever it rebuilds the store.
  virtual void dropped_from_global(NodeId /*node*/, DropReason /*reason*/,
                                   std::int32_t /*partition*/, Offset /*offset*/) {}

  // A record's whole way, told only if `follows_records`: each node that gets it, from its source
  // on, and each record that a sink makes of it.
  bool follows_records = false;
  virtual void visited(TaskId /*task*/, NodeId /*node*/, Timestamp /*timestamp*/,
                       const Origin& /*origin*/) {}
  virtual void written(TaskId /*task*/, NodeId /*sink*/, std::int32_t /*partition*/,
                       const RecordView& /*record*/) {}

  // What came of it. Records are told of only at nodes that have a store.
  virtual void record_reached(TaskId /*task*/, NodeId /*node*/, Timestamp /*timestamp*/,
                              bool /*has_key*/, const Origin& /*origin*/) {}
  virtual void record_left(TaskId /*task*/, NodeId /*node*/) {}
  virtual void time_reached(TaskId /*task*/, NodeId /*node*/, Timestamp /*time*/) {}
  // The node's stream time may now follow its records up to `limit`.
  virtual void limit_reached(TaskId /*task*/, NodeId /*node*/, Timestamp /*limit*/) {}
  // With the node's stream time if the record came too late for that, or else no_timestamp.
  virtual void dropped(TaskId /*task*/, NodeId /*node*/, DropReason /*reason*/,
                       Timestamp /*stream_time*/) {}
  // The cause of the drop that comes next.
  virtual void failed(NodeId /*node*/, DropReason /*reason*/, std::string_view /*cause*/) {}
  // A node has thrown, and no handler lets the task go on.
  virtual void halted(TaskId /*task*/, NodeId /*node*/, const Origin& /*origin*/,
                      std::string_view /*cause*/) {}
  // A join has found a partner.
  virtual void matched(NodeId /*node*/) {}
  // A row or a held result was written or taken out again, under the table's serialized key.
  virtual void stored(TaskId /*task*/, StoreId /*store*/, BytesView /*key*/,
                      std::optional<BytesView> /*value*/) {}
  virtual void released(TaskId /*task*/, StoreId /*store*/, BytesView /*key*/,
                        std::optional<BytesView> /*value*/) {}
};

}  // namespace weir::inline ports
