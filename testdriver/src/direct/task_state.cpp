#include "direct/task_state.hpp"

#include <utility>

namespace weir::direct {

TaskState::TaskState(TaskId id, Surroundings& around, const shared::TaskStores& published)
    : id_(id),
      around_(around),
      published_(published),
      metrics_(published.metrics(around.layout.graph())) {
  const Layout& layout = around.layout;
  for (const StoreId store : layout.subtopology(id).stores)
    changelogs_.push_back({store, around.log.reader(layout.changelog_of(store), id.partition)});
}

std::unique_ptr<task::Task> TaskState::open() {
  for (auto& [store, uncounted] : changelogs_) {
    while (uncounted.head() != nullptr) uncounted.pop();
    metrics_.stores[store].changelog_end.set(
        around_.log.high_watermark(around_.layout.changelog_of(store), id_.partition));
  }
  auto task = std::make_unique<task::Task>(id_, around_.layout, task::StoreHome{state_, metrics_},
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
    for (const RecordView& record : store->changelog()) around_.send(topic, id_.partition, record);
    store->commit();
  }
  task.committed_values().mark();
  has_committed_ = true;
  for (std::size_t input = 0; input < partition_times_.size(); ++input)
    partition_times_[input] = task.partition_time(input);
}

void TaskState::publish(task::Task& task) {
  for (auto& [store, uncounted] : changelogs_) {
    for (; const TopicLog::Entry* entry = uncounted.head(); uncounted.pop())
      metrics_.stores[store].changelog_end.set(entry->offset + 1);
  }

  const auto contents = published_.lock();
  contents->state = &state_;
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

}  // namespace weir::direct
