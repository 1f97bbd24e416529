#include "direct/task_state.hpp"

#include <utility>

#include "state/memory_database.hpp"
#include "state/stores/lone_store.hpp"

namespace weir::direct {

TaskState::TaskState(TaskId id, Surroundings& around, const shared::TaskStores& published)
    : id_(id),
      around_(around),
      published_(published),
      metrics_(published.metrics(around.layout.graph())),
      database_(state::make_memory_database()) {
  const Layout& layout = around.layout;
  for (const StoreId store : layout.subtopology(id).stores)
    changelogs_.push_back({store, around.log.reader(layout.changelog_of(store), id.partition)});
}

std::unique_ptr<task::Task> TaskState::open() {
  for (Changelog& changelog : changelogs_) restore(changelog);
  auto task = std::make_unique<task::Task>(id_, around_.layout,
                                           task::StoreHome{database_.get(), *database_, metrics_},
                                           around_.no_cache, around_, around_, around_);
  // A worker keeps its place among the advances there, which counts towards their limit.
  task->committed_value("next-advance");
  if (!metadata_.empty()) task->load(metadata_);
  partition_times_.resize(task->inputs().size(), no_timestamp);
  return task;
}

void TaskState::commit(task::Task& task) {
  for (const auto& store : task.stores()) {
    const TopicId topic = around_.layout.changelog_of(store->id());
    for (const Record& record : store->take_changelog())
      around_.send(topic, id_.partition, record.view());
  }
  task.committed_values().mark();
  has_committed_ = true;
  for (std::size_t input = 0; input < partition_times_.size(); ++input)
    partition_times_[input] = task.partition_time(input);
}

void TaskState::checkpoint(task::Task& task) {
  WriteBatch batch;
  for (const auto& store : task.stores()) store->drain_into(batch);
  database_->write(batch);
  for (auto& [store, unsaved] : changelogs_) {
    for (; const TopicLog::Entry* entry = unsaved.head(); unsaved.pop())
      metrics_.stores[store].changelog_end.set(entry->offset + 1);
  }

  const auto contents = published_.lock();
  contents->disk = contents->memory = database_.get();
  contents->readable = true;
  contents->epoch = 0;
  contents->metadata = metadata_of(task);
}

void TaskState::close(std::unique_ptr<task::Task> task) {
  if (!std::exchange(has_committed_, false)) return;
  task->committed_values().return_to_mark();
  metadata_ = metadata_of(*task);
}

std::vector<state::OffsetMetadata> TaskState::metadata_of(task::Task& task) const {
  std::vector<state::OffsetMetadata> metadata;
  metadata.reserve(partition_times_.size());
  for (const Timestamp time : partition_times_)
    metadata.push_back({time, task.committed_values().save()});
  return metadata;
}

void TaskState::restore(Changelog& changelog) {
  const Layout& layout = around_.layout;
  auto& [id, unsaved] = changelog;
  metrics_.stores[id].changelog_end.set(
      around_.log.high_watermark(layout.changelog_of(id), id_.partition));
  if (unsaved.head() == nullptr) return;
  const state::LoneStore store(id_, id, layout.store(id), *database_, metadata_);
  for (; const TopicLog::Entry* entry = unsaved.head(); unsaved.pop())
    store->restore(entry->view());
  WriteBatch batch;
  store->drain_into(batch);
  database_->write(batch);
}

}  // namespace weir::direct
