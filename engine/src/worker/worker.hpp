#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>

#include "base/time.hpp"
#include "config/settings.hpp"
#include "worker/commit.hpp"
#include "worker/task_set.hpp"

namespace weir::worker {

// A stop ran out of time before its commit was done. Nothing is lost: the next owner does that
// work.
class ShutdownTimeout : public Error {
 public:
  explicit ShutdownTimeout(const config::Settings& settings);
};

// Runs the tasks that the plan grants it, through one producer.
//
// The worker goes by that producer's name. When the producer is fenced, or the plan shows that the
// worker was given up for dead, it drops its tasks and starts over under a name that has no grants.
class Worker final : public shared::Actor {
 public:
  struct Shared {
    const Layout& layout;
    const config::Settings& settings;
    shared::SharedState& shared_state;
    restore::TaskHandoff& handoff;
    const restore::GlobalStores& globals;
    const std::string& instance_name;
  };

  Worker(std::size_t number, const Shared& shared, const Ports& ports,
         metrics::WorkerMetrics& metrics);

  Progress step() override;
  Timestamp deadline() const override;
  bool waits() const override;
  bool polls() const override { return tasks_.want_survey(); }
  bool stopped() const override { return state_ == State::stopped; }

  const TaskSet& tasks() const { return tasks_; }
  // Makes the commit interval due. False if there is nothing to commit, or that is under way.
  bool request_commit();

 private:
  enum class State : std::uint8_t { starting, running, aborting, stopped };

  Progress advance();
  Progress start();
  Progress run_and_recover();
  bool is_first_sight_of(const InputGap& gap);
  Progress run();
  Progress abort();
  // Stops without committing.
  void abandon();

  Progress continue_commit();
  Progress begin_commit();
  void note_purgeable() const;
  void set_rules();
  Progress follow_topics();
  Status check_topics();
  bool has_all_inputs(TaskId task) const;
  ProducerOptions producer_options() const;
  void schedule_commit(Timestamp work_began_at);
  bool commit_is_due();
  Progress process();
  void note_work_since(Timestamp began_at);

  bool was_given_up() const;
  Progress follow_plan();
  bool is_reported() const;
  void report_status();

  Progress recover(const Status& status);
  void start_over(std::string_view why);
  void drop_work();

  std::size_t number_;
  const Layout& layout_;
  const config::Settings& settings_;
  Ports ports_;
  shared::SharedState& shared_state_;
  metrics::WorkerMetrics& metrics_;
  std::string name_;
  std::shared_ptr<const shared::CoordinatorSnapshot> snapshot_;

  State state_ = State::starting;
  bool stopping_ = false;
  bool abandoned_ = false;
  int incarnation_ = 0;
  shared::WorkerReport report_;
  // What follow_plan() last found nothing to do for.
  std::optional<std::shared_ptr<const shared::Plan>> followed_;
  // What the coordinator was last told.
  std::optional<shared::WorkerReport> told_report_;
  std::uint64_t told_changes_ = 0;

  // What its tasks go by. It does no work until the coordinator has answered `awaited_check_`.
  std::shared_ptr<const TopicStates> topics_;
  std::uint64_t awaited_check_ = 0;
  std::uint64_t offset_losses_ = 0;
  std::map<TopicPartition, std::optional<Offset>> gaps_seen_;
  // Falls each time that a broker refuses a batch, as a topic's limit may not be known.
  std::size_t batch_limit_ = default_max_message_bytes;
  ProducerOptions producer_options_;
  std::unique_ptr<Producer> producer_;
  std::unique_ptr<Collector> collector_;
  TaskSet tasks_;
  std::unique_ptr<Commit> commit_;
  shared::Retries retries_;

  Timestamp commit_at_ = never;
  Timestamp commit_began_at_ = 0;
  // Until then, outputs wait in the collector for their commit.
  Timestamp hold_outputs_until_ = no_timestamp;
  Timestamp renew_offsets_at_;
  // When the commit or abort under way is given up.
  Timestamp give_up_at_ = never;
};

}  // namespace weir::worker
