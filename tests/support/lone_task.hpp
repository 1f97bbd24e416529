#pragma once

#include <cstdint>
#include <ranges>

#include "task/task.hpp"

namespace weir::testing_support {

// The first task of a topology, outside any cluster. Each commit is written straight to `disk`.
class LoneTask : private operators::Outbox, private operators::Outside {
 public:
  LoneTask(const Topology& topology, const std::map<std::string, std::int32_t>& partitions,
           Database& disk, std::size_t cache_bytes = 0)
      : operators::Outbox(Layout(topology, "app", partitions)),
        disk_(disk),
        layout_(topology, "app", partitions),
        metrics_(layout_.graph()),
        cache_{.limit = cache_bytes},
        task_({}, layout_, {state_, metrics_}, cache_, *this, *this, nobody_) {
    task_.start();
  }

  task::Task& task() { return task_; }
  const Layout& layout() const { return layout_; }

  void commit() {
    task_.prepare_commit();
    for (const auto& store : task_.stores()) {
      for (const RecordView& record : store->changelog())
        logged_bytes += static_cast<std::int64_t>(payload_size(record));
      store->commit();
    }
    disk_.write(state_.take_unsaved());
    state_.make_room(true);
  }

  // The wall clock.
  Timestamp now = 0;
  std::int64_t results = 0;
  std::int64_t logged_bytes = 0;

 private:
  void send(TopicId, std::int32_t, const RecordView&) override { ++results; }
  Timestamp wall_clock() override { return now; }
  std::optional<detail::StoredRow> global_row(StoreId, BytesView) override { return {}; }
  std::vector<detail::StoredRow> global_rows(StoreId, const detail::RowQuery&,
                                             detail::ScanCursor&) override {
    return {};
  }
  std::any call(const detail::EffectCall&) override { return {}; }

  Database& disk_;
  state::LocalState state_{&disk_};
  Layout layout_;
  metrics::TaskMetrics metrics_;
  state::CacheBudget cache_;
  TaskObserver nobody_;
  task::Task task_;
};

}  // namespace weir::testing_support
