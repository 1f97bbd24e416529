#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "base/progress.hpp"
#include "config/settings.hpp"
#include "restore/checkpoint.hpp"
#include "restore/latest_writes.hpp"
#include "shared/retries.hpp"
#include "shared/store_registry.hpp"
#include "shared/wait_notice.hpp"
#include "state/row_store.hpp"
#include "task/pipeline.hpp"

namespace weir::restore {

// An instance's copy of one global store, and the reading of its topic. Its data goes to disk
// together with the offsets that it reflects. The coordinator steps it; any other actor must lock
// task_stores() to read it.
class GlobalStore final : public operators::Outbox, public TaskObserver, public operators::Outside {
 public:
  GlobalStore(std::int32_t subtopology, const Layout& layout, const Ports& ports,
              Consumer& consumer, const config::Settings& settings,
              const shared::TaskStores& task_stores);

  StoreId id() const { return store_; }
  const shared::TaskStores& task_stores() const { return task_stores_; }
  // Makes at most one write to `database`, which must be the same each time.
  Progress step(Database& database);
  // If the topic has been recreated or has more partitions, the store is not ready until it has
  // caught up.
  void follow(const TopicStates& topics);
  // The store has all that its topic held when reading began.
  bool ready() const { return ready_; }
  // Only once ready().
  state::RowStore& rows() const {
    return static_cast<state::RowStore&>(*pipeline_->stores().front());
  }
  // Before a lookup, since those fill the memory too.
  void make_room() const;
  Timestamp retry_at() const { return retries_.deadline(); }
  Timestamp deadline() const { return std::min(retry_at(), wait_.deadline()); }

 private:
  struct Partition {
    Offset next = 0;
    Offset ready_at = 0;
    std::unique_ptr<PartitionReader> reader;
    ReadState state = ReadState::waiting;

    bool is_behind() const { return next < ready_at; }
    bool holds_others_back() const { return is_behind() && state != ReadState::record; }
  };

  Progress open(Database& database);
  Progress read_all();
  bool is_behind() const;
  // Nothing if there is no local data that can be caught up.
  std::optional<GlobalCheckpoint> usable_checkpoint(std::span<const OffsetRange> ranges) const;
  // False if no record was applied.
  bool read();
  static void refill(Partition& partition);
  void close();
  void persist();
  std::string topic_id() const { return layout_.in_generation(store_, topic_state_.id); }

  void send(TopicId /*topic*/, std::int32_t /*partition*/, const RecordView& /*record*/) override {}
  void failed(NodeId node, DropReason reason, std::string_view cause) override {
    ports_.observer.failed(node, reason, cause);
  }
  void dropped(TaskId task, NodeId node, DropReason reason, Timestamp stream_time) override;
  Timestamp wall_clock() override { return ports_.clock.wall(); }
  std::optional<detail::StoredRow> global_row(StoreId /*store*/, BytesView /*key*/) override {
    return std::nullopt;
  }
  std::vector<detail::StoredRow> global_rows(StoreId /*store*/, const detail::RowQuery& /*query*/,
                                             detail::ScanCursor& /*cursor*/) override {
    return {};
  }

  std::any call(const detail::EffectCall& /*effect*/) override {
    throw Error("a global store cannot call an effect");
  }

  TaskId task_;
  const Layout& layout_;
  Ports ports_;
  Consumer& consumer_;
  NodeId source_;
  StoreId store_;
  const TopicLayout& topic_;
  TopicState topic_state_;
  // A reader has gone out of range, so the data may have what the topic has not.
  bool diverged_ = false;
  const shared::TaskStores& task_stores_;
  metrics::TaskMetrics& metrics_;
  std::unique_ptr<state::LocalState> state_;
  // Null unless the store is persistent.
  Database* database_ = nullptr;
  shared::Retries retries_;
  shared::WaitNotice wait_;
  state::CacheBudget no_cache_;

  std::unique_ptr<task::Pipeline> pipeline_;
  std::vector<Partition> partitions_;
  // Set only while a table catches up with several partitions.
  std::optional<LatestWrites> latest_writes_;
  std::int32_t reading_ = 0;
  // When, by the wall clock, the data last had the whole topic.
  Timestamp current_at_ = 0;
  std::atomic<bool> ready_ = false;
};

}  // namespace weir::restore
