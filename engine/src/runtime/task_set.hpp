#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtime/owned_task.hpp"

namespace weir {

// A worker's open tasks. They take turns, and share one cache budget.
class TaskSet {
 public:
  using Tasks = std::map<TaskId, std::unique_ptr<OwnedTask>>;

  TaskSet(const Layout& layout, const Settings& settings, const Ports& ports,
          const ControlFeed& feed, const GlobalStores& globals, const std::string& client_name);

  const Tasks& all() const { return tasks_; }
  OwnedTask* find(Tenure tenure) const;
  void open(Tenure tenure, const std::string& worker, Collector& collector);
  // For a task with nothing uncommitted.
  void close(TaskId task);
  void drop_all() { tasks_.clear(); }

  // Lets the next task that has something to do prepare, or process a batch.
  Progress step(const Collector& collector);

  // The first of the tasks'.
  Timestamp deadline() const;
  Timestamp retry_at() const;

  bool commit_requested() const;
  bool need_commit() const;
  std::vector<OwnedTask*> needing_commit() const;
  std::size_t uncommitted_bytes() const;

 private:
  Progress process_batch(OwnedTask& task, const Collector& collector);
  void make_room_in_caches(Task& written);

  const Layout& layout_;
  const Settings& settings_;
  Ports ports_;
  const ControlFeed& feed_;
  const GlobalStores& globals_;
  // Restoring has its own consumer, so that it never waits behind the inputs' fetches.
  std::unique_ptr<Consumer> input_consumer_;
  std::unique_ptr<Consumer> restore_consumer_;
  CacheBudget cache_budget_;
  Tasks tasks_;
  TaskId last_turn_;
};

}  // namespace weir
