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

// A task's local state. A commit changes only its memory. A checkpoint, every few seconds or when
// that memory is full, writes the rows to the database together with the changelog offsets that
// they reflect. The changelog is the write-ahead log, so a crash needs a catch-up and never a wipe.
//
// The restorer and a worker hand it to each other. Queries find it in its TaskStores.
class TaskDisk {
 public:
  using Stores = std::span<const std::unique_ptr<state::StateStore>>;
  // Which rows leave the memory when it is full.
  enum class Eviction : bool { oldest, all };

  // `database` is null if the task has no persistent store.
  TaskDisk(TaskId task, std::unique_ptr<Database> database, const Layout& layout,
           const Ports& ports, const shared::TaskStores& task_stores);
  ~TaskDisk();
  TaskDisk(const TaskDisk&) = delete;
  TaskDisk& operator=(const TaskDisk&) = delete;

  task::StoreHome home() { return {state_, metrics_}; }
  const shared::TaskStores& task_stores() const { return task_stores_; }

  // The offset from which to restore `store`. A store that is not logged has an empty range.
  // `whole` says that the records gone from the changelog's head are not needed.
  Offset resume_from(state::StateStore& store, OffsetRange changelog, bool whole);
  // Must follow resume_from(): erases the data that cannot be caught up, in one write.
  void erase_unusable();
  // The store's data, with what it has in memory, reflects its changelog below `offset`.
  void note_offset(const state::StateStore& store, Offset offset, bool marker_follows);
  // The store has all that its changelog held at that time by the wall clock.
  void note_current(const state::StateStore& store, Timestamp time);
  // Makes the stores' writes count, which the log must have committed. It makes a checkpoint if one
  // is due, and returns whether it did.
  bool commit(Stores stores, std::vector<state::OffsetMetadata> committed_with,
              Eviction eviction = Eviction::oldest);

  // By the steady clock. Never while there are uncommitted writes.
  Timestamp checkpoint_due_at() const;
  // Makes at most one write to the disk, and returns whether it did anything.
  bool checkpoint_if_due(Eviction eviction = Eviction::oldest);
  // Makes all that is committed last. Only the destructor may follow.
  void close();

 private:
  struct Checkpoints {
    TaskCheckpoint noted;
    // As of the last commit.
    std::optional<TaskCheckpoint> committed;
    // Of the one in the database.
    Offset saved_offset = -1;
    Timestamp saved_current_at = 0;
  };

  // With the task's stores locked.
  void save(shared::TaskStores::Contents& contents, Flush flush);
  std::optional<TaskCheckpoint> last_committed(const state::StateStore& store) const;
  std::string changelog_id(const state::StateStore& store) const;
  std::string why_unusable(const TaskCheckpoint& saved, const state::StateStore& store,
                           OffsetRange range) const;

  TaskId task_;
  const Layout& layout_;
  Ports ports_;
  const shared::TaskStores& task_stores_;
  metrics::TaskMetrics& metrics_;
  std::unique_ptr<Database> database_;
  state::LocalState state_;
  std::map<StoreId, Checkpoints> checkpoints_;
  // A persistent store has no changelog, so each commit goes to the database's write-ahead log.
  bool needs_wal_;
  // What erase_unusable() is to write.
  WriteBatch erasures_;
  // Since the last checkpoint, and since the last flush of the database.
  bool has_unsaved_ = false;
  bool has_unflushed_ = false;
  Timestamp flushed_at_;
  // The memory no longer knows what the database lacks.
  bool write_failed_ = false;
};

}  // namespace weir::restore
