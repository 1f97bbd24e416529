#pragma once

#include <map>
#include <memory>
#include <span>

#include "ports/ports.hpp"
#include "restore/checkpoint.hpp"
#include "shared/store_registry.hpp"
#include "task/pipeline.hpp"
#include "topology/layout.hpp"

namespace weir::restore {

// Null if the database was damaged. It has then been removed, and the next call makes an empty one.
std::unique_ptr<Database> open_or_remove(const std::string& name, const Ports& ports);

// A task's databases, on disk and in memory. Each store's data goes in together with a checkpoint
// that says how much of the changelog it reflects, so a crash needs a catch-up and never a wipe.
//
// The restorer and a worker hand it to each other. Queries find its databases in its TaskStores.
class TaskDisk {
 public:
  using Stores = std::span<const std::unique_ptr<state::StateStore>>;

  // `database` is null if the task has no persistent store.
  TaskDisk(TaskId task, std::unique_ptr<Database> database, const Layout& layout,
           const Ports& ports, const shared::TaskStores& task_stores);
  ~TaskDisk();
  TaskDisk(const TaskDisk&) = delete;
  TaskDisk& operator=(const TaskDisk&) = delete;

  task::StoreHome home() const { return {database_.get(), *memory_, metrics_}; }
  const shared::TaskStores& task_stores() const { return task_stores_; }

  // The offset from which to restore `store`. A store that is not logged has an empty range.
  // `whole` says that the records gone from the changelog's head are not needed.
  Offset resume_from(const state::StateStore& store, OffsetRange changelog, bool whole);
  // Must follow resume_from(): erases the data that cannot be caught up, in one write.
  void erase_unusable();
  // The store's data, with what it has in memory, reflects its changelog below `offset`.
  void note_offset(const state::StateStore& store, Offset offset, bool marker_follows);
  // The store has all that its changelog held at that time by the wall clock.
  void note_current(const state::StateStore& store, Timestamp time);
  // Writes what the stores have in memory, which must be committed, in one batch.
  void persist(Stores stores, std::vector<state::OffsetMetadata> committed_with);
  void sync();

 private:
  WriteBatch& batch_for(const state::StateStore& store) {
    return store.spec().persistent ? for_disk_ : for_memory_;
  }
  // With the task's stores locked.
  void write_batches();
  std::string changelog_id(const state::StateStore& store) const;
  std::string why_unusable(const TaskCheckpoint& saved, const state::StateStore& store,
                           OffsetRange range) const;

  TaskId task_;
  const Layout& layout_;
  Ports ports_;
  const shared::TaskStores& task_stores_;
  metrics::TaskMetrics& metrics_;
  std::unique_ptr<Database> database_;
  std::unique_ptr<Database> memory_;
  std::map<StoreId, TaskCheckpoint> checkpoints_;
  // The next write to each of the two databases.
  WriteBatch for_disk_;
  WriteBatch for_memory_;
};

}  // namespace weir::restore
