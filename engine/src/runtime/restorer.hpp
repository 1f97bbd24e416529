#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/task.hpp"
#include "runtime/task_disk.hpp"
#include "support/progress.hpp"

namespace weir {

// Brings a task's stores up to the ends of their changelogs.
class Restorer {
 public:
  // `changelogs` has a range for each logged store, taken after the task's offsets were fetched.
  // Its end is the high watermark: markers reach partitions at different times, so the last stable
  // offset could pair new offsets with old state.
  Restorer(Task& task, TaskDisk& disk, const Layout& layout, Observer& observer, Consumer& consumer,
           std::span<const OffsetRange> changelogs);

  Progress step();
  bool done() const { return pending_.empty(); }
  // A changelog changed under the reader; the ranges must be taken again.
  bool overtaken() const { return overtaken_; }
  std::int64_t records_applied() const { return records_applied_; }

 private:
  struct Changelog {
    StateStore* store = nullptr;
    TopicPartition partition;
    Offset position = 0;
    Offset end = 0;
    std::unique_ptr<PartitionReader> reader;
  };

  void read(Changelog& changelog);

  Task& task_;
  TaskDisk& disk_;
  Observer& observer_;
  std::vector<Changelog> pending_;
  bool overtaken_ = false;
  std::int64_t records_applied_ = 0;
};

}  // namespace weir
