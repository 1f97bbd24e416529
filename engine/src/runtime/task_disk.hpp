#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>

#include "ports/ports.hpp"
#include "state/state_store.hpp"
#include "topology/layout.hpp"

namespace weir {

// A task's database. Each store's data goes in together with a checkpoint that says how much of the
// changelog it reflects, so a crash needs a catch-up and never a wipe.
class TaskDisk {
 public:
  using Stores = std::span<const std::unique_ptr<StateStore>>;

  TaskDisk(TaskId task, const Layout& layout, const Ports& ports);

  // Null for a task with no store.
  Database* database() { return database_.get(); }

  // Where restoring `store` starts. If its local data cannot be caught up, that is erased first.
  Offset resume_from(const StateStore& store, OffsetRange changelog);
  // The store's data, with what it has in memory, reflects its changelog below `offset`.
  void note_offset(const StateStore& store, Offset offset, bool marker_follows);
  // The store has all that its changelog holds, as of now.
  void note_current(const StateStore& store);
  // Writes what the stores have in memory, which must be committed, in one batch.
  void persist(Stores stores);
  void sync();

 private:
  struct Checkpoint {
    std::string layout;
    std::string changelog_id;
    Offset offset = 0;
    // When, by the wall clock, the data last had the whole changelog.
    Timestamp current_at = 0;
    // The record before `offset` ended a transaction, so `offset` itself holds no data.
    bool marker_follows = false;
  };

  std::optional<Checkpoint> read_checkpoint(const StateStore& store);
  Mutation checkpoint_mutation(const StateStore& store);
  std::string why_unusable(const Checkpoint& saved, const StateStore& store,
                           OffsetRange range) const;

  TaskId task_;
  const Layout& layout_;
  Ports ports_;
  std::unique_ptr<Database> database_;
  std::map<StoreId, Checkpoint> checkpoints_;
};

}  // namespace weir
