#include "restore/task_disk.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/time.hpp"
#include "state/memory_database.hpp"

namespace weir::restore {

std::unique_ptr<Database> open_or_remove(const std::string& name, const Ports& ports) {
  try {
    return ports.storage.open(name);
  } catch (const CorruptStorage& error) {
    ports.logger.write(Severity::warning, fmt::format("rebuilding the damaged local state '{}': {}",
                                                      name, error.what()));
    ports.storage.remove(name);
    return nullptr;
  }
}

TaskDisk::TaskDisk(TaskId task, std::unique_ptr<Database> database, const Layout& layout,
                   const Ports& ports, const shared::TaskStores& task_stores)
    : task_(task),
      layout_(layout),
      ports_(ports),
      task_stores_(task_stores),
      metrics_(task_stores.metrics(layout.graph())),
      database_(std::move(database)),
      memory_(state::make_memory_database()) {
  const auto contents = task_stores_.lock();
  contents->disk = database_.get();
  contents->memory = memory_.get();
}

TaskDisk::~TaskDisk() {
  const auto contents = task_stores_.lock();
  *contents = {.metrics = std::move(contents->metrics)};
}

Offset TaskDisk::resume_from(const state::StateStore& store, OffsetRange changelog, bool whole) {
  TaskCheckpoint& checkpoint = checkpoints_[store.id()];
  const Bytes key = checkpoint_key(store.spec().name);
  if (Bytes bytes; store.database().get(key, bytes)) {
    const auto saved = TaskCheckpoint::decode(bytes, store.spec().name);
    const std::string why = why_unusable(saved, store, changelog);
    // All that it has is then expired or deleted.
    const bool outdated = whole && saved.offset + (saved.marker_follows ? 1 : 0) < changelog.start;
    if (why.empty() && !outdated) {
      checkpoint = saved;
      checkpoint.changelog_id = changelog_id(store);
      note_offset(store, std::max(saved.offset, changelog.start), false);
      return checkpoint.offset;
    }
    if (!why.empty()) {
      ports_.logger.write(
          Severity::warning,
          fmt::format("task {}: rebuilding store '{}' from its changelog, because {}",
                      to_string(task_), store.spec().name, why));
    }
    batch_for(store).push_back(store.erase_all());
    batch_for(store).push_back({Mutation::Kind::erase, key});
  }
  checkpoint = {.layout = store.layout(),
                .changelog_id = changelog_id(store),
                .offset = changelog.start,
                .current_at = ports_.clock.wall()};
  return checkpoint.offset;
}

void TaskDisk::erase_unusable() {
  if (for_disk_.empty() && for_memory_.empty()) return;
  const auto contents = task_stores_.lock();
  contents->readable = false;
  write_batches();
}

void TaskDisk::write_batches() {
  if (!for_disk_.empty()) database_->write(std::exchange(for_disk_, {}));
  memory_->write(std::exchange(for_memory_, {}));
}

std::string TaskDisk::changelog_id(const state::StateStore& store) const {
  return layout_.in_generation(
      store.id(), store.spec().logged ? layout_.topic(layout_.changelog_of(store.id())).cluster_id
                                      : "unlogged");
}

std::string TaskDisk::why_unusable(const TaskCheckpoint& saved, const state::StateStore& store,
                                   OffsetRange range) const {
  if (saved.layout != store.layout()) return "its kind or retention has changed";
  if (!store.spec().logged) {
    const bool replaced =
        layout_.generation(store.id()).number > 0 && saved.changelog_id != changelog_id(store);
    return replaced ? "its data is of an earlier store of that name" : "";
  }
  const TopicLayout& changelog = layout_.topic(layout_.changelog_of(store.id()));
  if (saved.changelog_id != changelog_id(store))
    return "its data is from another topic or store of that name";
  if (saved.offset > range.end) return "the changelog is shorter than its data";
  const bool behind = saved.offset + (saved.marker_follows ? 1 : 0) < range.end;
  if (behind && changelog.tombstone_retention &&
      after(saved.current_at, *changelog.tombstone_retention) < ports_.clock.wall()) {
    return "it is so old that compaction may have removed deletes that it lacks";
  }
  return {};
}

void TaskDisk::note_offset(const state::StateStore& store, Offset offset, bool marker_follows) {
  TaskCheckpoint& checkpoint = checkpoints_[store.id()];
  if (offset == checkpoint.offset) return;
  checkpoint.offset = offset;
  metrics::Count& end = store.metrics().changelog_end;
  end.set(std::max(end.get(), offset));
  checkpoint.marker_follows = marker_follows;
}

void TaskDisk::note_current(const state::StateStore& store, Timestamp time) {
  checkpoints_[store.id()].current_at = time;
}

void TaskDisk::persist(Stores stores, std::vector<state::OffsetMetadata> committed_with) {
  for (const auto& store : stores) {
    WriteBatch& batch = batch_for(*store);
    store->drain_into(batch);
    batch.push_back({Mutation::Kind::put, checkpoint_key(store->spec().name),
                     checkpoints_.at(store->id()).encode()});
  }
  const auto contents = task_stores_.lock();
  write_batches();
  contents->metadata = std::move(committed_with);
}

void TaskDisk::sync() {
  if (database_) database_->sync();
}

}  // namespace weir::restore
