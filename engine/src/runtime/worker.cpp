#include "runtime/worker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

namespace weir {
namespace {

// The group does not subscribe to the inputs, so their offsets expire a week after their last
// commit even while it is alive.
constexpr Duration offset_renewal_interval = std::chrono::hours(1);

}  // namespace

Worker::Worker(const Layout& layout, const Settings& settings, const Ports& ports,
               const ControlFeed& feed, const GlobalStores& globals, std::string instance_name)
    : layout_(layout),
      settings_(settings),
      ports_(ports),
      feed_(feed),
      instance_name_(std::move(instance_name)),
      tasks_(layout, settings, ports, feed, globals, instance_name_),
      retries_(settings.task_timeout, ports.clock, ports.logger),
      renew_offsets_at_(after(ports.clock.steady(), offset_renewal_interval)) {}

Progress Worker::step(const Standing& standing) {
  switch (state_) {
    case State::starting:
      return start();
    case State::running:
      try {
        return run(standing);
      } catch (const PassingFailure& failure) {
        // A record is half done, and only the last commit is a state to go on from.
        retries_.note(failure);
        tasks_.commit_sooner();
        return recover(Status::abortable("a record is to be tried again"));
      }
    case State::aborting:
      return abort();
    case State::stopped:
      break;
  }
  return Progress::idle;
}

Timestamp Worker::deadline() const {
  if (commit_ || state_ == State::aborting) return give_up_at_;
  if (state_ != State::running) return never;
  return std::min({commit_at_, renew_offsets_at_, retries_.deadline(), tasks_.deadline()});
}

bool Worker::request_commit() {
  if (commit_ || !tasks_.need_commit()) return false;
  commit_at_ = ports_.clock.steady();
  return true;
}

void Worker::abandon() {
  const bool can_abort = state_ == State::running && !(commit_ && commit_->past_return());
  stopping_ = true;
  drop_work();
  state_ = can_abort ? State::aborting : State::stopped;
  // One try: the next owner fences this producer anyway.
  give_up_at_ = ports_.clock.steady();
}

Progress Worker::start() {
  if (stopping_) {
    state_ = State::stopped;
    return Progress::worked;
  }
  if (!producer_) {
    report_ = {.name = fmt::format("{}-0-{}", instance_name_, ++incarnation_),
               .transactional = settings_.exactly_once};
    producer_ = ports_.log.make_producer(
        {report_.name, settings_.exactly_once, settings_.transaction_timeout});
    collector_ = std::make_unique<Collector>(*producer_, layout_, ports_.clock, ports_.logger);
  }
  const Status status = producer_->init();
  if (succeeded(status, "start a producer")) {
    state_ = State::running;
    return Progress::worked;
  }
  if (status.outcome != Outcome::retry) start_over(status.message);
  return Progress::blocked;
}

Progress Worker::run(const Standing& standing) {
  if (was_given_up(standing)) {
    start_over("it was given up for dead, and its tasks have moved");
    return Progress::worked;
  }
  if (commit_) return continue_commit();
  if (stopping_) {
    if (tasks_.need_commit()) return begin_commit(standing);
    while (!tasks_.all().empty()) tasks_.close(tasks_.all().begin()->first);
    state_ = State::stopped;
    return Progress::worked;
  }
  if (follow_plan(standing) == Progress::worked) return Progress::worked;
  if (commit_is_due()) return begin_commit(standing);
  if (!collector_->clear()) {
    const Status status = collector_->drain();
    return status.ok() ? Progress::worked : recover(status);
  }
  if (retries_.paused()) return Progress::idle;
  const Progress progress = tasks_.step(*collector_);
  // Passing a marker is no work, but it does call for a commit, and so for a deadline.
  return commit_is_due() ? Progress::worked : progress;
}

bool Worker::commit_is_due() {
  const Timestamp now = ports_.clock.steady();
  if (now >= renew_offsets_at_) {
    renew_offsets_at_ = after(now, offset_renewal_interval);
    for (const auto& [id, task] : tasks_.all()) task->renew_offsets();
  }
  if (commit_at_ == never) {
    if (!tasks_.need_commit()) return false;
    const Duration interval = settings_.commit_interval;
    commit_at_ = interval.count() == 0 ? now : after(now - (now % interval.count()), interval);
  }
  return now >= commit_at_ || tasks_.commit_requested() ||
         tasks_.uncommitted_bytes() > settings_.uncommitted_bytes;
}

// All tasks that have anything to commit go together, since they share one transaction.
Progress Worker::begin_commit(const Standing& standing) {
  commit_at_ = never;
  give_up_at_ = after(ports_.clock.steady(), settings_.task_timeout);
  std::vector<OwnedTask*> tasks = tasks_.needing_commit();
  if (tasks.empty()) return Progress::worked;
  commit_ = std::make_unique<Commit>(
      std::move(tasks),
      Commit::Channels{settings_.application_id, *producer_, *collector_, ports_.observer,
                       settings_.exactly_once ? nullptr : standing.member});
  return Progress::worked;
}

Progress Worker::continue_commit() {
  const Status status = commit_->step();
  if (status.outcome == Outcome::retry && ports_.clock.steady() >= give_up_at_) {
    // The outcome is unknown. Whoever gets the tasks next learns it from the log, after the fence.
    start_over("a commit got no answer within task.timeout.ms: " + status.message);
    return Progress::worked;
  }
  if (!status.ok()) return recover(status);
  if (!commit_->done()) return Progress::worked;
  for (const TaskId task : commit_->tasks_with_work()) retries_.note_progress(task);
  tasks_.note_commit();
  commit_.reset();
  return Progress::worked;
}

Progress Worker::abort() {
  const Status status = producer_->abort();
  if (status.ok()) {
    collector_->forget();
    state_ = stopping_ ? State::stopped : State::running;
    return Progress::worked;
  }
  if (status.outcome == Outcome::retry && ports_.clock.steady() < give_up_at_) {
    return Progress::blocked;
  }
  start_over("its transaction could not be aborted: " + status.message);
  return Progress::worked;
}

Progress Worker::recover(const Status& status) {
  throw_if_refused(status, "write the results");
  if (status.outcome == Outcome::retry) return Progress::blocked;
  if (status.outcome == Outcome::fenced) {
    start_over("its producer was fenced: " + status.message);
    return Progress::worked;
  }
  ports_.logger.write(Severity::recovery, fmt::format("worker {} goes back to its last commit: {}",
                                                      report_.name, status.message));
  // The grants stand, so follow_plan() opens the tasks again, from what is committed.
  drop_work();
  state_ = State::aborting;
  give_up_at_ = after(ports_.clock.steady(), settings_.task_timeout);
  return Progress::worked;
}

void Worker::start_over(std::string_view why) {
  ports_.logger.write(Severity::recovery,
                      fmt::format("worker {} drops its tasks, because {}", report_.name, why));
  drop_work();
  collector_.reset();
  producer_.reset();
  member_id_.clear();
  state_ = State::starting;
}

void Worker::drop_work() {
  commit_.reset();
  tasks_.drop_all();
  commit_at_ = never;
  followed_changes_.reset();
}

bool Worker::was_given_up(const Standing& standing) {
  // Nothing fences a producer without transactions, so being expelled from the group must do.
  if (member_id_.empty()) member_id_ = standing.group.member_id;
  if (!settings_.exactly_once && standing.group.member_id != member_id_) return true;

  if (followed_changes_ == feed_.changes()) return false;
  const auto is_granted = [&](const Tenure& tenure) {
    if (feed_.plan() == nullptr) return false;
    const auto grant = std::ranges::find(feed_.plan()->grants, tenure, &Grant::tenure);
    return grant != feed_.plan()->grants.end() && grant->worker == report_.name;
  };
  // A grant ends only by a release or a fence.
  return std::ranges::any_of(report_.granted, [&](const Tenure& tenure) {
    return std::ranges::count(report_.released, tenure) == 0 && !is_granted(tenure);
  });
}

Progress Worker::follow_plan(const Standing& standing) {
  if (feed_.plan() == nullptr || followed_changes_ == feed_.changes()) return Progress::idle;
  WorkerReport report{.name = report_.name, .transactional = report_.transactional};
  const Grant* to_open = nullptr;
  for (const Grant& grant : feed_.plan()->grants) {
    if (grant.worker != report_.name) continue;
    report.granted.push_back(grant.tenure);
    const OwnedTask* task = tasks_.find(grant.tenure);
    if (!grant.revoked) {
      if (task == nullptr) to_open = &grant;
    } else if (task == nullptr) {
      report.released.push_back(grant.tenure);
    } else {
      ports_.observer.reached(Milestone::during_handover);
      if (task->needs_commit()) return begin_commit(standing);
      tasks_.close(grant.tenure.task);
      return Progress::worked;
    }
  }
  if (report != report_) {
    report_ = std::move(report);
    return Progress::worked;
  }
  if (to_open == nullptr) {
    followed_changes_ = feed_.changes();
    return Progress::idle;
  }
  // If the plan is ever lost, the reports must show the leader whom to fence.
  if (standing.reported == nullptr || *standing.reported != report_) return Progress::idle;
  if (!std::ranges::binary_search(layout_.tasks(), to_open->tenure.task)) {
    throw TopologyError(fmt::format(
        "the leader granted task {}, which this instance does not have. Another instance of "
        "application '{}' runs a different topology, or an input has gained partitions.",
        to_string(to_open->tenure.task), settings_.application_id));
  }
  tasks_.open(to_open->tenure, report_.name, *collector_);
  return Progress::worked;
}

}  // namespace weir
