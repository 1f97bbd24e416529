#pragma once

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "direct/task_state.hpp"
#include "shared/retries.hpp"

namespace weir::direct {

// A task of a direct run, with its place in its inputs. No two inputs have records at once, as
// can_run() has made sure, so there is nothing to schedule.
class FedTask {
 public:
  enum class Fed : std::uint8_t {
    nothing,
    // Reading got further, but the task had nothing to do.
    watermark,
    task,
  };

  FedTask(TaskId id, Surroundings& around, const shared::TaskStores& published);

  TaskId id() const { return id_; }
  // Only while it is open.
  task::Task& task() { return *task_; }
  void start();
  // In place of start(), for a run that has stopped: the committed stores, with no call of init().
  void open_stores();
  // Back to the last commit.
  void close();

  // The rest of this class needs a task that runs.
  Fed fire_one(Timestamp due_by);
  // `advances` has the times of all advances of stream time so far.
  Fed process_one(std::span<const Timestamp> advances);

  // Only a processor can have any.
  bool has_alarms() const { return has_alarms_; }
  bool may_have_work(std::span<const Timestamp> advances) {
    return has_alarms_ || (takes_advances_ && next_advance_ < advances.size()) || !is_caught_up();
  }
  // A worker asks the brokers before it feeds a task with a merged input, and other tasks have
  // their turns meanwhile. True if this turn goes to that.
  bool spends_turn_on_survey() {
    return reads_merged_ && !is_caught_up() && !std::exchange(has_surveyed_, true);
  }
  // After each batch, for the timers that wait for the backlog. False if nothing changed.
  bool watch_backlog(absl::FunctionRef<bool()> has_read_upstream);
  // Whether it has committed all that the source's topic has for it.
  bool has_committed_all_of(NodeId source);

  // When there will be something to do even if nothing arrives.
  Timestamp deadline() const;
  Timestamp retry_at() const { return retries_->deadline(); }

  bool has_uncommitted_work() const { return has_uncommitted_work_; }
  bool needs_commit() const;
  // A commit calls these in turn, and then ends the transaction.
  void begin_commit();
  void finish_commit();
  void publish_state() { state_.publish(*task_); }

 private:
  struct Input {
    NodeId source = 0;
    TopicLog::Reader next;
    TopicLog::Reader committed;
    bool is_merged = false;
    // The time of the last record or watermark, and its place among all that the task was fed.
    Timestamp time = no_timestamp;
    std::int64_t turn = 0;
  };
  struct MergedSink {
    NodeId sink = 0;
    // Those that feed it.
    std::vector<std::size_t> inputs;
    operators::Watermark sent;
  };

  bool is_caught_up() {
    return std::ranges::all_of(inputs_, [](Input& input) { return input.next.head() == nullptr; });
  }
  Fed feed(std::size_t input, const RecordView& record);
  void send_watermark(MergedSink& merged);

  TaskId id_;
  Surroundings& around_;
  TaskState state_;
  std::unique_ptr<task::Task> task_;
  std::vector<Input> inputs_;
  std::vector<MergedSink> merged_sinks_;
  // A task that reads only repartition topics hears of an advance through their markers.
  bool takes_advances_ = false;
  bool has_alarms_ = false;
  bool reads_merged_ = false;
  // For the records that it has now.
  bool has_surveyed_ = false;
  std::size_t next_advance_ = 0;
  std::size_t committed_advances_ = 0;
  // Null until the first start.
  std::unique_ptr<shared::Retries> retries_;
  // The timers that are due by then may fire; and the time that is to follow, if one waits.
  Timestamp backlog_read_to_ = no_timestamp;
  Timestamp backlog_wanted_to_ = no_timestamp;
  Timestamp closed_at_ = 0;
  std::int64_t turns_ = 0;
  bool has_uncommitted_work_ = false;
  // A worker then commits too, but that is no progress after a failure.
  bool has_started_anew_ = false;
};

}  // namespace weir::direct
