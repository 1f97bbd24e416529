#include "runtime/task_set.hpp"

#include <algorithm>

namespace weir {
namespace {

constexpr int records_per_turn = 500;

}  // namespace

TaskSet::TaskSet(const Layout& layout, const Settings& settings, const Ports& ports,
                 const ControlFeed& feed, const GlobalStores& globals,
                 const std::string& client_name)
    : layout_(layout),
      settings_(settings),
      ports_(ports),
      feed_(feed),
      globals_(globals),
      input_consumer_(ports.log.make_consumer(client_name + "-inputs")),
      restore_consumer_(ports.log.make_consumer(client_name + "-restore")),
      cache_budget_{.limit = settings.cache_bytes} {}

OwnedTask* TaskSet::find(Tenure tenure) const {
  const auto found = tasks_.find(tenure.task);
  return found != tasks_.end() && found->second->tenure() == tenure ? found->second.get() : nullptr;
}

void TaskSet::open(Tenure tenure, const std::string& worker, Collector& collector) {
  const OwnedTask::Shared shared{
      layout_,          settings_,          ports_,        feed_,    globals_,
      *input_consumer_, *restore_consumer_, cache_budget_, collector};
  tasks_.emplace(tenure.task, std::make_unique<OwnedTask>(tenure, worker, shared));
}

void TaskSet::close(TaskId task) {
  tasks_.at(task)->sync();
  tasks_.erase(task);
}

Progress TaskSet::step(const Collector& collector) {
  Progress progress = Progress::idle;
  auto next = tasks_.upper_bound(last_turn_);
  for (std::size_t tried = 0; tried < tasks_.size(); ++tried, ++next) {
    if (next == tasks_.end()) next = tasks_.begin();
    OwnedTask& task = *next->second;
    // Once one call has had to wait, the others likely would too, and each can take seconds.
    if (!task.ready() && progress == Progress::blocked) continue;
    const Progress turn = task.ready() ? process_batch(task, collector) : task.prepare();
    if (turn != Progress::idle) last_turn_ = next->first;
    if (turn == Progress::worked) return turn;
    progress = std::max(progress, turn);
  }
  return progress;
}

Progress TaskSet::process_batch(OwnedTask& task, const Collector& collector) {
  const std::int64_t work_before = uncommitted_work_;
  const auto repeat = [&](const auto& do_one) {
    for (int count = 0;
         count < records_per_turn && collector.clear() && !has_done_enough() && do_one(); ++count) {
      ++uncommitted_work_;
      if (cache_budget_.exceeded()) make_room_in_caches(task.task());
      if (task.task().commit_requested()) break;
    }
  };
  // Only what is due already: a callback that outlasts its interval would always be due again.
  const Timestamp now = ports_.clock.wall();
  repeat([&] { return task.ring_one(now); });
  repeat([&] { return task.process_one(); });
  return uncommitted_work_ > work_before || !task.ready() ? Progress::worked : Progress::idle;
}

// Forgetting clean entries changes no result, so that goes first.
void TaskSet::make_room_in_caches(Task& written) {
  for (const auto& [id, task] : tasks_) task->task().shrink_caches();
  if (!cache_budget_.exceeded()) return;
  written.flush_caches();
  written.shrink_caches();
}

Timestamp TaskSet::deadline() const {
  Timestamp first = never;
  for (const auto& [id, task] : tasks_) first = std::min(first, task->deadline());
  return first;
}

Timestamp TaskSet::retry_at() const {
  Timestamp first = never;
  for (const auto& [id, task] : tasks_) first = std::min(first, task->retry_at());
  return first;
}

void TaskSet::commit_sooner() {
  work_per_commit_ = std::max<std::int64_t>(uncommitted_work_ / 2, 1);
}

void TaskSet::note_commit() {
  if (has_done_enough()) work_per_commit_ = 2 * uncommitted_work_;
  uncommitted_work_ = 0;
}

bool TaskSet::commit_requested() const {
  return has_done_enough() || std::ranges::any_of(tasks_, [](const auto& entry) {
           return entry.second->needs_commit() && entry.second->task().commit_requested();
         });
}

bool TaskSet::need_commit() const {
  return std::ranges::any_of(tasks_,
                             [](const auto& entry) { return entry.second->needs_commit(); });
}

std::vector<OwnedTask*> TaskSet::needing_commit() const {
  std::vector<OwnedTask*> needing;
  for (const auto& [id, task] : tasks_) {
    if (task->needs_commit()) needing.push_back(task.get());
  }
  return needing;
}

std::size_t TaskSet::uncommitted_bytes() const {
  std::size_t bytes = 0;
  for (const auto& [id, task] : tasks_) bytes += task->task().uncommitted_bytes();
  return bytes;
}

}  // namespace weir
