#include "direct/run.hpp"

#include <algorithm>

#include "world/advance_limits.hpp"
#include "world/workload.hpp"

namespace weir::direct {

Run::Run(std::unique_ptr<Machine> machine, Layout layout)
    : machine_(std::move(machine)),
      layout_(std::move(layout)),
      around_(layout_, *machine_),
      retries_(machine_->settings.task_timeout, *machine_, *machine_) {
  tasks_.reserve(layout_.tasks().size());
  for (const TaskId id : layout_.tasks())
    tasks_.push_back(std::make_unique<FedTask>(id, around_, store_registry_[id]));
  commits_make_work_ = std::ranges::any_of(tasks_, &FedTask::has_alarms) ||
                       std::ranges::any_of(layout_.graph().nodes, &NodeSpec::repartition);
}

void Run::settle() {
  for (work(true); retry_at() != never; work(true)) move_clock_to(deadline());
}

void Run::advance_wall_clock(Duration by) {
  if (!error_) world::require_advance_for_instances(by);
  const Timestamp end = world::end_of_advance(machine_->now, by);
  const Timestamp exact_until = after(machine_->now, world::exact_advance);
  // An instance looks at the clock each hour, as it renews its offsets, and so finds that time
  // past.
  constexpr Timestamp hour = Duration(std::chrono::hours(1)).count();
  const Timestamp coarse_from = (exact_until + hour - 1) / hour * hour;
  while (machine_->now < end) {
    const bool coarse = machine_->now >= exact_until;
    work(false);
    Timestamp next = error_ ? end : std::min(deadline(), coarse_from);
    if (coarse && !error_) {
      work(true);
      next = after(machine_->now, world::coarse_step);
    }
    move_clock_to(std::min(next, end));
  }
}

void Run::advance_stream_time(Timestamp to) {
  if (to < 0) throw Error("stream time cannot be advanced to a negative time");
  advances_.push_back(to);
}

TopicId Run::topic_named(const std::string& name) const {
  const std::vector<TopicLayout>& topics = layout_.topics();
  return static_cast<TopicId>(std::ranges::find(topics, name, &TopicLayout::name) - topics.begin());
}

shared::StoreRegistry& Run::store_registry() {
  for (const auto& task : tasks_) task->publish_state();
  return store_registry_;
}

void Run::work(bool commits_early) {
  const kernel::SystemScope simulated(&around_.system);
  alarms_ = 0;
  records_before_alarms_ = around_.log.records();
  for (bool worked = true; worked && !error_;) {
    try {
      worked = step(commits_early);
    } catch (...) {
      recover_from_exception();
    }
    around_.system.end_step();
    if (const std::optional<std::string>& overrun = machine_->process.overrun) {
      error_ = std::make_exception_ptr(Error(*overrun));
      roll_back();
    }
    // Each record may have set some timers.
    constexpr std::uint64_t timers_for_a_record = 16;
    if (alarms_ >
        journal::RunLimits().livelock_threshold + (timers_for_a_record * records_before_alarms_)) {
      throw world::Livelock(
          "the cluster never comes to rest: a punctuation or a timer is always due");
    }
  }
}

// Does the most urgent thing that there is to do. False if there is no more after that.
bool Run::step(bool commits_early) {
  if (commit_requested_ || machine_->now >= commit_at_) {
    commit();
    return true;
  }
  if (!started_ && !start_tasks()) return false;
  if (take_turns()) return true;
  if (!commits_early || !needs_commit()) return false;
  commit();
  return commits_make_work_ || needs_commit();
}

bool Run::start_tasks() {
  if (retries_.paused()) return false;
  for (std::size_t turn = 1; turn <= tasks_.size(); ++turn)
    tasks_[(last_turn_ + turn) % tasks_.size()]->start();
  started_ = true;
  schedule_commit(machine_->now);
  return true;
}

// Gives the tasks a batch each, in turn, until one may have left more to do. False if none has.
bool Run::take_turns() {
  const Timestamp began_at = machine_->now;
  std::size_t next = last_turn_;
  for (std::size_t tried = 0; tried < tasks_.size(); ++tried) {
    if (++next == tasks_.size()) next = 0;
    FedTask& task = *tasks_[next];
    if (!task.may_have_work(advances_) || !process_batch(task)) continue;
    last_turn_ = next;
    if (task.has_uncommitted_work()) schedule_commit(began_at);
    if (task.may_have_work(advances_) || commit_requested_ || machine_->now != began_at ||
        machine_->process.overrun)
      return true;
  }
  return false;
}

bool Run::process_batch(FedTask& task) {
  constexpr int longest_batch = 500;
  // Only a callback that sleeps makes time pass.
  constexpr Duration shortest_batch{10};
  const Duration time_limit = std::clamp(Duration(commit_at_ - machine_->now), shortest_batch,
                                         machine_->settings.commit_interval);
  bool worked = false;
  const auto repeat = [&](const auto& do_one) {
    const Timestamp end = after(machine_->now, time_limit);
    for (int count = 0; count < longest_batch && uncommitted_work_ < work_per_commit_; ++count) {
      const FedTask::Fed fed = machine_->process.overrun ? FedTask::Fed::nothing : do_one();
      if (fed == FedTask::Fed::nothing) break;
      worked = true;
      if (fed == FedTask::Fed::task) ++uncommitted_work_;
      if (task.task().commit_requested() || machine_->now >= end) break;
    }
  };
  if (task.has_alarms()) {
    const Timestamp now = machine_->now;
    const std::int64_t before = uncommitted_work_;
    repeat([&] { return task.fire_one(now); });
    alarms_ += static_cast<std::uint64_t>(uncommitted_work_ - before);
  }
  if (task.spends_turn_on_survey()) {
    worked = true;
  } else {
    repeat([&] { return task.process_one(advances_); });
  }
  commit_requested_ = task.task().commit_requested() || uncommitted_work_ >= work_per_commit_;
  if (!task.has_alarms()) return worked;
  const auto has_read_all = [&] {
    return std::ranges::all_of(task.task().inputs(),
                               [&](NodeId source) { return has_read_upstream(source); });
  };
  return task.watch_backlog(has_read_all) || worked;
}

void Run::schedule_commit(Timestamp work_began_at) {
  if (commit_at_ != never) return;
  const Duration interval = machine_->settings.commit_interval;
  commit_at_ = after(work_began_at - (work_began_at % interval.count()), interval);
}

bool Run::needs_commit() const {
  return uncommitted_work_ > 0 || std::ranges::any_of(tasks_, &FedTask::needs_commit);
}

bool Run::has_read_upstream(NodeId source) {
  return std::ranges::all_of(sources_upstream(layout_.graph(), source), [&](NodeId upstream) {
    const auto has_read = [&](const auto& task) { return task->has_committed_all_of(upstream); };
    return std::ranges::all_of(tasks_, has_read) && has_read_upstream(upstream);
  });
}

void Run::commit() {
  for (const auto& task : tasks_) {
    if (task->needs_commit()) task->begin_commit();
  }
  // None of the user's code runs from here on, so the commit is whole.
  if (machine_->process.overrun) return;
  for (const auto& task : tasks_) {
    if (task->has_uncommitted_work()) retries_.note_progress(task->id());
    task->finish_commit();
  }
  around_.commit();
  metrics_.commits.add(0);
  if (uncommitted_work_ >= work_per_commit_) work_per_commit_ = 2 * uncommitted_work_;
  uncommitted_work_ = 0;
  commit_at_ = never;
  commit_requested_ = false;
}

void Run::recover_from_exception() {
  try {
    try {
      throw;
    } catch (const operators::RetriableFailure& failure) {
      retries_.note(failure);
    }
    // Or a backlog with many such failures would never get through.
    work_per_commit_ = std::max<std::int64_t>(uncommitted_work_ / 2, 1);
    metrics_.rollbacks.add();
  } catch (...) {
    error_ = std::current_exception();
  }
  roll_back();
}

void Run::roll_back() {
  around_.abort();
  for (const auto& task : tasks_) task->close();
  started_ = false;
  uncommitted_work_ = 0;
  commit_at_ = never;
  commit_requested_ = false;
}

Timestamp Run::deadline() const {
  if (!started_) return retries_.deadline();
  Timestamp first = commit_at_;
  for (const auto& task : tasks_) first = std::min(first, task->deadline());
  return first;
}

Timestamp Run::retry_at() const {
  if (!started_) return error_ ? never : retries_.deadline();
  Timestamp first = never;
  for (const auto& task : tasks_) first = std::min(first, task->retry_at());
  return first;
}

void Run::move_clock_to(Timestamp time) { machine_->now = std::max(machine_->now, time); }

}  // namespace weir::direct
