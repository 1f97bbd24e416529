#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "config/settings.hpp"
#include "coordination/control_feed.hpp"
#include "runtime/changelog_rounds.hpp"
#include "runtime/collector.hpp"
#include "runtime/global_stores.hpp"
#include "runtime/restorer.hpp"
#include "runtime/task.hpp"
#include "runtime/task_disk.hpp"
#include "runtime/task_inputs.hpp"

namespace weir {

// A task in a worker's hands, from its grant to its close. Destroying it drops all that is
// uncommitted.
class OwnedTask {
 public:
  struct Shared {
    const Layout& layout;
    const Settings& settings;
    Ports ports;
    const ControlFeed& feed;
    const GlobalStores& globals;
    Consumer& input_consumer;
    Consumer& restore_consumer;
    CacheBudget& cache_budget;
    Collector& collector;
  };

  OwnedTask(Tenure tenure, const std::string& worker, const Shared& shared);
  ~OwnedTask();
  OwnedTask(const OwnedTask&) = delete;
  OwnedTask& operator=(const OwnedTask&) = delete;

  Tenure tenure() const { return tenure_; }
  Task& task() { return task_; }
  const Task& task() const { return task_; }
  bool running() const { return state_ == State::running; }

  // Until it is ready(), a task needs prepare() instead of the two after it.
  bool ready() const { return running() && !inputs_.needs_opening(); }
  Progress prepare();
  // These are false if there was nothing to do.
  bool ring_one(Timestamp due_by);
  bool process_one();

  // By the steady clock: when there will be something to do even if nothing arrives.
  Timestamp deadline() const;
  Timestamp retry_at() const { return retries_.deadline(); }
  // It has a record, and waits out max.task.idle.ms for another input's.
  bool idling() const { return inputs_.held_until().has_value(); }

  // Records, advances or alarms were processed since the last commit.
  bool has_work_in_hand() const { return work_in_hand_; }
  bool needs_commit() const;
  // Has the next commit write the offsets again, lest the broker let them expire.
  void renew_offsets() { renew_ = has_offsets_; }

  // A commit calls these in turn.
  void begin_commit(std::vector<CommittedOffset>& offsets);
  void take_changelogs(ChangelogRounds& rounds);
  void finish_commit(bool transactional);

  // Before a clean close, with nothing uncommitted.
  void sync() { disk_.sync(); }

 private:
  enum class State : std::uint8_t { fetching_offsets, fetching_ends, restoring, running };

  Progress fetch_offsets();
  Progress fetch_ends();
  Progress restore();
  Progress reopen_inputs();
  std::vector<Offset> next_offsets() const;

  Tenure tenure_;
  Shared shared_;
  TaskDisk disk_;
  ObservedOutside outside_;
  Task task_;
  TaskInputs inputs_;
  Retries retries_;
  std::unique_ptr<Restorer> restorer_;
  State state_ = State::fetching_offsets;

  Offset advances_end_ = 0;
  // For each input, where another owner would start.
  std::vector<Offset> committed_;
  bool has_offsets_ = false;
  std::vector<const StateStore*> logged_;
  bool work_in_hand_ = false;
  bool renew_ = false;
};

}  // namespace weir
