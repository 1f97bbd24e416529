#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <vector>

#include "direct/fed_task.hpp"

namespace weir::direct {

// Runs all tasks of a layout with no broker, scheduler or instance. It does what one healthy
// instance does on a simulated cluster, at the same virtual times, as if no message were ever
// delayed. Only for what can_run() allows.
class Run {
 public:
  // No task starts before the first settle().
  Run(std::unique_ptr<Machine> machine, Layout layout);

  // These two end early if the run stops on an error, and throw world::Livelock.
  void settle();
  void advance_wall_clock(Duration by);
  void advance_stream_time(Timestamp to);

  // Null while it runs.
  const std::exception_ptr& error() const { return error_; }
  const Layout& layout() const { return layout_; }
  // The topic must exist.
  TopicId topic_named(const std::string& name) const;
  Machine& machine() const { return *machine_; }
  Surroundings& surroundings() { return around_; }
  TopicLog& log() { return around_.log; }
  const std::vector<std::unique_ptr<FedTask>>& tasks() const { return tasks_; }
  const metrics::WorkerMetrics& worker_metrics() const { return metrics_; }
  // With all that is committed. Only for a run that is settled, and has not stopped.
  shared::StoreRegistry& store_registry();

 private:
  // Does all that is due at this time. With `commits_early`, no commit waits for its interval.
  void work(bool commits_early);
  bool step(bool commits_early);
  bool start_tasks();
  bool take_turns();
  bool process_batch(FedTask& task);
  bool has_read_upstream(NodeId source);
  void schedule_commit(Timestamp work_began_at);
  bool needs_commit() const;
  void commit();
  void recover_from_exception();
  void roll_back();
  Timestamp deadline() const;
  Timestamp retry_at() const;
  void move_clock_to(Timestamp time);

  std::unique_ptr<Machine> machine_;
  const Layout layout_;
  Surroundings around_;
  shared::StoreRegistry store_registry_;
  std::vector<std::unique_ptr<FedTask>> tasks_;
  metrics::WorkerMetrics metrics_;
  shared::Retries retries_;
  std::vector<Timestamp> advances_;
  std::exception_ptr error_;
  // A commit shows records to the tasks behind a repartition, and can set timers.
  bool commits_make_work_ = false;
  bool started_ = false;
  std::size_t last_turn_ = 0;
  // Since the last commit, in records, advances and alarms; and how many of them force a commit.
  std::int64_t uncommitted_work_ = 0;
  std::int64_t work_per_commit_ = never;
  Timestamp commit_at_ = never;
  bool commit_requested_ = false;
  // Since the clock last moved or the run last settled, and the records that were in the log then.
  std::uint64_t alarms_ = 0;
  std::uint64_t records_before_alarms_ = 0;
};

}  // namespace weir::direct
