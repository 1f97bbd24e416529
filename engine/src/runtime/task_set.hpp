#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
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
  void drop_all() {
    tasks_.clear();
    uncommitted_work_ = 0;
  }

  // Lets the next task that has something to do prepare, or process a batch.
  Progress step(const Collector& collector);

  // The first of the tasks'.
  Timestamp deadline() const;
  Timestamp retry_at() const;

  // A failure that passes has cost all the work since the last commit. Commits then come sooner
  // than it did, and further apart with each that succeeds, or a backlog would never get through.
  void commit_sooner();
  void note_commit();
  // A processor has asked for one, or commit_sooner() does.
  bool commit_requested() const;
  bool need_commit() const;
  std::vector<OwnedTask*> needing_commit() const;
  std::size_t uncommitted_bytes() const;

 private:
  Progress process_batch(OwnedTask& task, const Collector& collector);
  bool has_done_enough() const {
    return work_per_commit_ && uncommitted_work_ >= *work_per_commit_;
  }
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
  // Counted in records, advances and alarms.
  std::int64_t uncommitted_work_ = 0;
  std::optional<std::int64_t> work_per_commit_;
};

}  // namespace weir
