#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "restore/task_disk.hpp"

namespace weir::restore {

// Applies one partition of a changelog to its store, and tells the observer how far it is.
class ChangelogReader {
 public:
  ChangelogReader(TaskId task, StoreId store, const Layout& layout, Consumer& consumer,
                  RestoreObserver& observer);

  const TopicPartition& partition() const { return partition_; }
  Offset position() const { return progress_.position; }
  // It is behind position() while the reader looks for an expected record that the store has.
  Offset read_to() const { return looking_back_ ? reader_->position() : progress_.position; }
  bool has_reached_end() const { return progress_.position >= end_ && !looking_back_; }
  bool at_stable_end() const { return at_log_end_; }
  // How many offsets the store is known to lack.
  Offset lag() const {
    return at_log_end_ && has_reached_end() ? 0 : progress_.end - progress_.position;
  }
  // The changelog changed under the reader, so its range must be taken again.
  bool overtaken() const { return overtaken_; }

  // The end of `range` is the high watermark: markers reach partitions at different times, so the
  // last stable offset could pair new offsets with old state. A standby reads on past it.
  void aim(state::StateStore& store, Offset from, OffsetRange range, bool standby);
  // After aim(): the reader must find a record at or past `offset`, even one that the store has.
  void expect_record_from(Offset offset);
  bool misses_record() const { return expected_from_.has_value(); }
  // Returns how many records it applied.
  std::int64_t read();
  void announce();
  void suspend();

 private:
  void report(RestoreProgress::Phase phase);

  TaskId task_;
  Consumer& consumer_;
  RestoreObserver& observer_;
  TopicPartition partition_;
  state::StateStore* store_ = nullptr;
  std::unique_ptr<PartitionReader> reader_;
  Offset end_ = 0;
  bool at_log_end_ = false;
  bool overtaken_ = false;
  std::optional<Offset> expected_from_;
  // The reader is still before progress_.position.
  bool looking_back_ = false;
  RestoreProgress progress_;
  // Whether the observer has been told that restoring started, and that it finished.
  bool started_ = false;
  bool finished_ = false;
  std::int64_t announced_records_ = 0;
};

}  // namespace weir::restore
