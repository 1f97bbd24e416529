#pragma once

#include <functional>
#include <span>
#include <vector>

#include "direct/machine.hpp"
#include "direct/topic_log.hpp"
#include "operators/operator.hpp"
#include "state/record_cache.hpp"

namespace weir::direct {

// All that the tasks of a direct run share: where they write, what they ask, and who hears them.
class Surroundings final : public operators::Outbox,
                           public operators::Outside,
                           public TaskObserver,
                           private RecordTracer {
 public:
  Surroundings(const Layout& laid_out, Machine& host);

  // Both end the transaction.
  void commit() {
    log.end_transaction(TopicLog::State::committed);
    committed_events_ = events_.size();
  }
  void abort();
  // What a report of drops needs of the committed work.
  std::span<const journal::TaskEvent> events() const { return {events_.data(), committed_events_}; }

  void send(TopicId topic, std::int32_t partition, const RecordView& record) override;
  Timestamp wall_clock() override { return machine.now; }
  std::optional<detail::StoredRow> global_row(StoreId store, BytesView key) override;
  std::vector<detail::StoredRow> global_rows(StoreId store, const detail::RowQuery& query,
                                             detail::ScanCursor& cursor) override;
  std::any call(const detail::EffectCall& effect) override;

  const Layout& layout;
  Machine& machine;
  TopicLog log;
  state::CacheBudget no_cache;
  journal::SystemRecorder system;
  // If set, it gets each record that is sent, and returns true to keep that out of the log.
  std::function<bool(TopicId, const RecordView&)> intercept;

 private:
  // Each of these begins a call of a task.
  void started(TaskId /*task*/) override { system.end_step(); }
  void consumed(TaskId /*task*/, NodeId /*source*/, Offset offset) override {
    system.end_step();
    last_consumed_ = offset;
  }
  void advance_requested(TaskId /*task*/, Timestamp /*time*/) override { system.end_step(); }
  void caches_flushed(TaskId /*task*/) override { system.end_step(); }
  void alarm_fired(TaskId /*task*/, NodeId /*node*/, std::size_t /*alarm*/,
                   Timestamp /*wall_clock*/) override {
    system.end_step();
  }

  void record_reached(TaskId task, NodeId node, Timestamp timestamp, bool has_key,
                      const Origin& origin) override;
  void time_reached(TaskId task, NodeId node, Timestamp time) override;
  void dropped(TaskId task, NodeId node, DropReason reason, Timestamp stream_time) override;

  RecordTracer* tracer() override { return this; }
  void visited(TaskId /*task*/, NodeId /*node*/, Timestamp /*timestamp*/,
               const Origin& /*origin*/) override {
    system.note_progress();
  }
  void written(TaskId /*task*/, NodeId /*sink*/, std::int32_t /*partition*/,
               const RecordView& /*record*/) override {}
  void decoding(TaskId task, NodeId source) override { system.decoding(task, source); }
  void firing(TaskId /*task*/, NodeId node, const Firing& alarm) override {
    if (alarm.on_wall_clock) system.wall_alarm_fires(node, alarm.interval);
  }

  std::vector<journal::TaskEvent> events_;
  std::size_t committed_events_ = 0;
  Offset last_consumed_ = -1;
};

}  // namespace weir::direct
