#include "restore/task_disk.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/time.hpp"

namespace weir::restore {

namespace {

// A restart replays about this much of the changelog.
constexpr Duration checkpoint_interval = std::chrono::seconds(5);
// A store that does not change still notes that it is up to date, but far less often.
constexpr Duration unchanged_checkpoint_interval = std::chrono::minutes(1);

}  // namespace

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
      state_(database_.get()),
      needs_wal_(std::ranges::any_of(layout.subtopology(task).stores,
                                     [&](StoreId store) {
                                       return layout.store(store).persistent &&
                                              !layout.store(store).logged;
                                     })),
      flushed_at_(ports.clock.steady()) {
  task_stores_.lock()->state = &state_;
}

TaskDisk::~TaskDisk() {
  const auto contents = task_stores_.lock();
  *contents = {.metrics = std::move(contents->metrics)};
}

std::optional<TaskCheckpoint> TaskDisk::last_committed(const state::StateStore& store) const {
  const std::optional<TaskCheckpoint>& in_memory = checkpoints_.at(store.id()).committed;
  Bytes bytes;
  if (in_memory || !store.spec().persistent ||
      !database_->get(checkpoint_key(store.spec().name), bytes))
    return in_memory;
  return TaskCheckpoint::decode(bytes, store.spec().name);
}

Offset TaskDisk::resume_from(state::StateStore& store, OffsetRange changelog, bool whole) {
  TaskCheckpoint& checkpoint = checkpoints_[store.id()].noted;
  if (const std::optional<TaskCheckpoint> last = last_committed(store)) {
    const TaskCheckpoint& saved = *last;
    const std::string why = why_unusable(saved, store, changelog);
    // All that it has is then expired or deleted.
    const bool outdated = whole && saved.offset + (saved.marker_follows ? 1 : 0) < changelog.start;
    if (why.empty() && !outdated) {
      if (!checkpoints_[store.id()].committed) {
        checkpoints_[store.id()].saved_offset = saved.offset;
        checkpoints_[store.id()].saved_current_at = saved.current_at;
      }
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
    task_stores_.lock()->readable = false;
    store.erase_all(erasures_);
    if (store.spec().persistent)
      erasures_.add({Mutation::Kind::erase, checkpoint_key(store.spec().name)});
    checkpoints_[store.id()].committed.reset();
    checkpoints_[store.id()].saved_offset = -1;
  }
  checkpoint = {.layout = store.layout(),
                .changelog_id = changelog_id(store),
                .offset = changelog.start,
                .current_at = ports_.clock.wall()};
  return checkpoint.offset;
}

// With the write-ahead log: data that is ahead of its changelog would pass for usable once the
// changelog has grown.
void TaskDisk::erase_unusable() {
  if (!erasures_.empty()) database_->write(std::exchange(erasures_, {}));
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
  TaskCheckpoint& checkpoint = checkpoints_[store.id()].noted;
  if (offset == checkpoint.offset) return;
  checkpoint.offset = offset;
  metrics::Count& end = store.metrics().changelog_end;
  end.set(std::max(end.get(), offset));
  checkpoint.marker_follows = marker_follows;
}

void TaskDisk::note_current(const state::StateStore& store, Timestamp time) {
  checkpoints_[store.id()].noted.current_at = time;
}

bool TaskDisk::commit(Stores stores, std::vector<state::OffsetMetadata> committed_with,
                      Eviction eviction) {
  bool has_news = false;
  {
    const auto contents = task_stores_.lock();
    for (const auto& store : stores) {
      store->commit();
      Checkpoints& checkpoints = checkpoints_.at(store->id());
      const TaskCheckpoint& noted = checkpoints.noted;
      checkpoints.committed = noted;
      has_news = has_news || (store->spec().persistent &&
                              (noted.offset != checkpoints.saved_offset ||
                               noted.current_at >= after(checkpoints.saved_current_at,
                                                         unchanged_checkpoint_interval)));
    }
    contents->metadata = std::move(committed_with);
  }
  if (!database_) return false;
  has_unsaved_ = true;
  has_unflushed_ = has_unflushed_ || has_news || state_.has_unsaved();
  state_.charge_memory();
  return checkpoint_if_due(eviction);
}

Timestamp TaskDisk::checkpoint_due_at() const {
  if (!has_unflushed_ || write_failed_ || state_.has_uncommitted()) return never;
  return needs_wal_ ? flushed_at_ : after(flushed_at_, checkpoint_interval);
}

bool TaskDisk::checkpoint_if_due(Eviction eviction) {
  if (!database_ || write_failed_ || state_.has_uncommitted()) return false;
  const bool flush = ports_.clock.steady() >= checkpoint_due_at();
  if (!flush && !state_.is_full()) return false;
  const auto contents = task_stores_.lock();
  // Memory can fill at every commit, and so many small files would keep compaction busy.
  if (flush || has_unsaved_) save(*contents, flush ? Flush::in_background : Flush::later);
  state_.make_room(eviction == Eviction::all);
  return true;
}

void TaskDisk::save(shared::TaskStores::Contents& contents, Flush flush) try {
  WriteBatch batch = state_.take_unsaved();
  for (auto& [id, checkpoints] : checkpoints_) {
    const StoreSpec& store = layout_.store(id);
    const std::optional<TaskCheckpoint>& committed = checkpoints.committed;
    if (!store.persistent || !committed) continue;
    batch.add({Mutation::Kind::put, checkpoint_key(store.name), committed->encode()});
    checkpoints.saved_offset = committed->offset;
    checkpoints.saved_current_at = committed->current_at;
  }
  if (needs_wal_) {
    database_->write(batch);
  } else {
    database_->write_without_wal(std::move(batch), flush);
  }
  has_unsaved_ = false;
  has_unflushed_ = flush == Flush::later;
  if (!has_unflushed_) flushed_at_ = ports_.clock.steady();
} catch (...) {
  write_failed_ = true;
  contents.readable = false;
  contents.epoch.reset();
  throw;
}

void TaskDisk::close() try {
  if (!database_ || write_failed_) return;
  if (has_unsaved_ && !needs_wal_) {
    save(*task_stores_.lock(), Flush::now);
  } else {
    database_->sync();
  }
} catch (const CorruptStorage& error) {
  // Opening it again rebuilds it.
  ports_.logger.write(Severity::warning, error.what());
}

}  // namespace weir::restore
