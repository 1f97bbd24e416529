#include "worker/worker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

namespace weir::worker {
namespace {

// The group does not subscribe to the inputs, so their offsets expire a week after their last
// commit even while it is alive.
constexpr Duration offset_renewal_interval = std::chrono::hours(1);

// The least keeps commit.interval.ms=0 from costing a commit for each millisecond of work.
constexpr Duration shortest_batch{10};
constexpr Duration longest_batch{100};
// Long enough for work that lost its transaction to be restored and tried again.
constexpr Duration output_hold = std::chrono::minutes(10);
// Three steps lead from the default to batches of one record.
constexpr std::size_t batch_divisor = 32;
constexpr std::size_t smallest_batch = 64;

}  // namespace

ShutdownTimeout::ShutdownTimeout(const config::Settings& settings)
    : Error(fmt::format(
          "the last commit did not finish within {} ms (shutdown.timeout.ms); the next owner will "
          "do that work again",
          settings.shutdown_timeout.count())) {}

Worker::Worker(std::size_t number, const Shared& shared, const Ports& ports,
               metrics::WorkerMetrics& metrics)
    : number_(number),
      layout_(shared.layout),
      settings_(shared.settings),
      ports_(ports),
      shared_state_(shared.shared_state),
      metrics_(metrics),
      name_(fmt::format("{}-{}", shared.instance_name, number)),
      snapshot_(shared_state_.snapshot()),
      topics_(snapshot_->topics),
      tasks_({layout_, settings_, ports, snapshot_, shared.globals, shared.handoff,
              shared::first_worker_actor + number},
             name_),
      retries_(settings_.task_timeout, ports.clock, ports.logger),
      renew_offsets_at_(after(ports.clock.steady(), offset_renewal_interval)) {}

Progress Worker::step() {
  snapshot_ = shared_state_.snapshot();
  stopping_ = stopping_ || snapshot_->stopping;
  if (snapshot_->abandoning && !abandoned_) abandon();
  try {
    const Progress progress = advance();
    // Only waiting is cut short: what needs no answer from anyone is still done.
    if (progress != Progress::worked && ports_.clock.steady() >= snapshot_->stop_by)
      throw ShutdownTimeout(settings_);
    report_status();
    return progress;
  } catch (...) {
    shared_state_.fail();
    if (abandoned_) {
      state_ = State::stopped;
    } else {
      abandon();
    }
    return Progress::worked;
  }
}

Progress Worker::advance() {
  switch (state_) {
    case State::starting:
      return start();
    case State::running:
      return run_and_recover();
    case State::aborting:
      return abort();
    case State::stopped:
      break;
  }
  return Progress::worked;
}

// In each of these cases a record is half done, and only the last commit is a state to go on from.
Progress Worker::run_and_recover() {
  try {
    return run();
  } catch (const operators::PassingFailure& failure) {
    retries_.note(failure);
  } catch (const InputTruncated& error) {
    return recover(Status::abortable(error.what()));
  } catch (const InputGap& gap) {
    if (is_first_sight_of(gap))
      return recover(Status::abortable("an input no longer has the records at its position"));
    const Status status = check_topics();
    if (status.ok()) throw;
    throw_if_refused(status, "describe the topics");
    return recover(Status::abortable(status.message));
  } catch (const operators::BufferFull&) {
    throw;
  } catch (const operators::ProcessingError& error) {
    metrics_.failures.add();
    if (!settings_.replaces_workers) throw;
    retries_.note_any(error);
  } catch (const CorruptStorage& error) {
    ports_.logger.write(Severity::warning, error.what());
    commit_.reset();
    tasks_.discard_all();
    return recover(Status::abortable("its local state is damaged"));
  }
  tasks_.commit_sooner();
  return recover(Status::abortable("a record is to be tried again"));
}

// A worker that has lost a task unawares is behind the next owner, whose input may be deleted. A
// gap is real only if the last commit, fetched afresh, leads to it again.
bool Worker::is_first_sight_of(const InputGap& gap) {
  const auto* deleted = dynamic_cast<const DeletedInput*>(&gap);
  return deleted != nullptr &&
         std::exchange(gaps_seen_[deleted->partition], deleted->offset) != deleted->offset;
}

Timestamp Worker::deadline() const {
  if (commit_ || state_ == State::aborting) return std::min(give_up_at_, snapshot_->stop_by);
  if (state_ != State::running) return never;
  if (snapshot_->topics_checked < awaited_check_) return snapshot_->stop_by;
  return std::min(
      {commit_at_, renew_offsets_at_, retries_.deadline(), tasks_.deadline(), snapshot_->stop_by});
}

bool Worker::waits() const {
  return !stopping_ && std::min(retries_.deadline(), tasks_.retry_at()) != never;
}

void Worker::report_status() {
  const bool renamed = state_ != State::starting && producer_ && told_report_ != report_;
  if (!renamed && told_changes_ == tasks_.changes()) return;
  if (renamed) told_report_ = report_;
  told_changes_ = tasks_.changes();
  shared::WorkerStatus status{.report = told_report_};
  for (const auto& [id, task] : tasks_.all()) {
    status.holding.push_back(id);
    if (task->running()) status.running.push_back(task->task_epoch());
  }
  shared_state_.note_status(number_, std::move(status));
}

bool Worker::request_commit() {
  if (commit_ || !tasks_.need_commit()) return false;
  commit_at_ = ports_.clock.steady();
  return true;
}

void Worker::abandon() {
  const bool can_abort = state_ == State::running && !(commit_ && commit_->past_return());
  stopping_ = abandoned_ = true;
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
    report_ = {.name = fmt::format("{}-{}", name_, ++incarnation_), .transactional = true};
    topics_ = snapshot_->topics;
    producer_options_ = producer_options();
    producer_ = ports_.log.make_producer(producer_options_);
    collector_ = std::make_unique<Collector>(*producer_, layout_, ports_.clock, WriteRules());
    set_rules();
  }
  const Status status = producer_->init();
  if (succeeded(status, "start a producer")) {
    state_ = State::running;
    return Progress::worked;
  }
  if (status.outcome != Outcome::retry) start_over(status.message);
  return Progress::blocked;
}

ProducerOptions Worker::producer_options() const {
  ProducerOptions options{report_.name, true, settings_.transaction_timeout};
  options.max_batch_bytes = batch_limit_;
  for (const TopicState& topic : *topics_) {
    options.max_record_bytes = std::max(options.max_record_bytes, topic.max_record_bytes);
    options.max_batch_bytes = std::min(options.max_batch_bytes, topic.max_batch_bytes);
  }
  return options;
}

void Worker::set_rules() {
  const bool names_writers = snapshot_->plan && snapshot_->plan->reads_writers;
  collector_->set_rules({topics_, ports_.clock.wall(), names_writers});
  ports_.observer.rules_set(collector_->rules());
}

Progress Worker::follow_topics() {
  const std::shared_ptr<const TopicStates> before = std::exchange(topics_, snapshot_->topics);
  for (TopicId id = 0; id < before->size(); ++id) {
    const TopicState& was = (*before)[id];
    const TopicState& is = (*topics_)[id];
    if (!layout_.topic(id).written || (was.id == is.id && was.partitions == is.partitions))
      continue;
    // librdkafka would go by what it knew of the topic for minutes yet.
    start_over(fmt::format("topic '{}' has changed", layout_.topic(id).name));
    return Progress::worked;
  }
  batch_limit_ = default_max_message_bytes;
  const ProducerOptions needed = producer_options();
  if (needed.max_record_bytes > producer_options_.max_record_bytes ||
      needed.max_batch_bytes < producer_options_.max_batch_bytes) {
    start_over("a topic's max.message.bytes has changed");
    return Progress::worked;
  }
  return recover(Status::abortable("a topic has changed"));
}

// librdkafka goes on at the old offset in a topic that has been made anew, and knows nothing of
// which partition a key belongs in. So no work is committed before this has held after it.
Status Worker::check_topics() {
  std::vector<std::string> names;
  for (const TopicLayout& topic : layout_.topics()) {
    if (topic.role == TopicRole::external) names.push_back(topic.name);
  }
  const auto found = ports_.log.admin().describe_topics(names);
  if (!found.ok()) return found.status;
  // The layout has the external topics first.
  for (TopicId id = 0; id < names.size(); ++id) {
    const TopicState& known = (*topics_)[id];
    const auto now = found.value.find(names[id]);
    if (known.missing || (now != found.value.end() && now->second.id == known.id &&
                          now->second.partitions == known.partitions))
      continue;
    awaited_check_ = shared_state_.ask_to_check_topics();
    return Status::abortable(fmt::format("topic '{}' has changed", names[id]));
  }
  return {};
}

bool Worker::has_all_inputs(TaskId task) const {
  return std::ranges::none_of(layout_.inputs(task), [&](NodeId source) {
    return (*topics_)[layout_.topic_of(source)].missing;
  });
}

Progress Worker::run() {
  if (was_given_up()) {
    start_over("it was given up for dead, and its tasks have moved");
    return Progress::worked;
  }
  if (commit_) return continue_commit();
  if (stopping_) {
    if (tasks_.need_commit()) return begin_commit();
    tasks_.drop_all();
    state_ = State::stopped;
    return Progress::worked;
  }
  if (snapshot_->topics_checked < awaited_check_) return Progress::idle;
  if (topics_ != snapshot_->topics) return follow_topics();
  if (follow_plan() == Progress::worked) return Progress::worked;
  if (commit_is_due()) return begin_commit();
  collector_->hold(ports_.clock.steady() < hold_outputs_until_);
  if (!collector_->clear()) {
    const Status status = collector_->drain();
    return status.ok() ? Progress::worked : recover(status);
  }
  return retries_.paused() ? Progress::idle : process();
}

Progress Worker::process() {
  const Timestamp began_at = ports_.clock.steady();
  const Duration until_due = std::min(Duration(commit_at_ - began_at), settings_.commit_interval);
  const Progress progress =
      tasks_.step(*collector_, std::clamp(until_due, shortest_batch, longest_batch));
  note_work_since(began_at);
  schedule_commit(began_at);
  if (collector_->has_sent())
    commit_at_ = std::min(commit_at_, after(began_at, settings_.transaction_interval));
  // Passing a marker is no work, but it does call for a commit, and so for a deadline.
  return commit_is_due() ? Progress::worked : progress;
}

// One record, callback or cache flush can outlast a transaction, and would do so at every try. So
// after a step that came near to that, no transaction is open while the user's code runs.
void Worker::note_work_since(Timestamp began_at) {
  const Timestamp now = ports_.clock.steady();
  const Duration spare = settings_.transaction_timeout - settings_.transaction_interval;
  if (Duration(now - began_at) <= spare / 4) return;
  if (now >= hold_outputs_until_) {
    ports_.logger.write(
        Severity::info,
        fmt::format("worker {} took {} ms over one step, and transaction.timeout.ms is {}. For a "
                    "while it keeps its outputs in memory until each commit.",
                    report_.name, now - began_at, settings_.transaction_timeout.count()));
  }
  hold_outputs_until_ = after(now, output_hold);
}

void Worker::schedule_commit(Timestamp work_began_at) {
  if (commit_at_ != never || !tasks_.need_commit()) return;
  const Duration interval = settings_.commit_interval;
  commit_at_ = interval.count() == 0
                   ? work_began_at
                   : after(work_began_at - (work_began_at % interval.count()), interval);
}

bool Worker::commit_is_due() {
  const Timestamp now = ports_.clock.steady();
  if (now >= renew_offsets_at_ || offset_losses_ != snapshot_->offset_losses) {
    offset_losses_ = snapshot_->offset_losses;
    renew_offsets_at_ = after(now, offset_renewal_interval);
    for (const auto& [id, task] : tasks_.all()) task->renew_offsets();
  }
  schedule_commit(now);
  metrics_.input_buffer_bytes.set(static_cast<std::int64_t>(tasks_.buffered_bytes()));
  if (commit_at_ == never) return false;
  const std::size_t uncommitted = tasks_.uncommitted_bytes();
  metrics_.uncommitted_bytes.set(static_cast<std::int64_t>(uncommitted));
  metrics_.cache_bytes.set(static_cast<std::int64_t>(tasks_.cached_bytes()));
  return now >= commit_at_ || tasks_.commit_requested() ||
         uncommitted + collector_->backlog_bytes() >
             settings_.uncommitted_bytes / settings_.workers;
}

// All tasks that have anything to commit go together, since they share one transaction.
Progress Worker::begin_commit() {
  commit_at_ = never;
  std::vector<OwnedTask*> tasks = tasks_.needing_commit();
  if (tasks.empty()) return Progress::worked;
  commit_began_at_ = ports_.clock.steady();
  commit_ = std::make_unique<Commit>(
      std::move(tasks), Commit::Channels{settings_, *producer_, *collector_, ports_.observer,
                                         [this] { return check_topics(); }});
  note_work_since(commit_began_at_);
  give_up_at_ = after(ports_.clock.steady(), settings_.task_timeout);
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
  note_purgeable();
  commit_.reset();
  set_rules();
  metrics_.commits.add(ports_.clock.steady() - commit_began_at_);
  metrics_.uncommitted_bytes.set(0);
  return Progress::worked;
}

void Worker::note_purgeable() const {
  std::map<TopicPartition, Offset> offsets;
  for (const OwnedTask* task : commit_->tasks()) task->add_purgeable(offsets);
  shared_state_.note_purgeable(offsets);
}

Progress Worker::abort() {
  const Status status = producer_->abort();
  if (status.ok()) {
    collector_->forget();
    set_rules();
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
  if (status.over_topic_limit) {
    if (producer_options_.max_batch_bytes <= smallest_batch) {
      throw Error(fmt::format(
          "cannot write the results: {}.\nA record is beyond the topic's max.message.bytes, or its "
          "message.timestamp.before.max.ms or after.max.ms. With DescribeConfigs on the topic and "
          "no "
          "compression, Weir names the record, and production.exception.handler gets it.",
          status.message));
    }
    // The limit may be new, or only the batch too large.
    awaited_check_ = shared_state_.ask_to_check_topics();
    batch_limit_ = std::max<std::size_t>(producer_options_.max_batch_bytes / batch_divisor, 1);
    start_over(status.message);
    return Progress::worked;
  }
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
  state_ = State::starting;
}

void Worker::drop_work() {
  if (!tasks_.empty()) metrics_.rollbacks.add();
  commit_.reset();
  tasks_.drop_all();
  commit_at_ = never;
  followed_.reset();
}

bool Worker::was_given_up() const {
  const std::shared_ptr<const shared::Plan>& plan = snapshot_->plan;
  if (followed_ == plan) return false;
  const auto is_granted = [&](const shared::TaskEpoch& task_epoch) {
    if (!plan) return false;
    const auto grant =
        std::ranges::lower_bound(plan->grants, task_epoch, {}, &shared::Grant::task_epoch);
    return grant != plan->grants.end() && grant->task_epoch == task_epoch &&
           grant->worker == report_.name;
  };
  // A grant ends only by a release or a fence.
  return std::ranges::any_of(report_.granted, [&](const shared::TaskEpoch& task_epoch) {
    return std::ranges::count(report_.released, task_epoch) == 0 && !is_granted(task_epoch);
  });
}

Progress Worker::follow_plan() {
  const std::shared_ptr<const shared::Plan>& plan = snapshot_->plan;
  if (!plan || followed_ == plan) return Progress::idle;
  // Work that is under way keeps its rules until its commit.
  if (plan->reads_writers != collector_->rules().names_writers && !tasks_.need_commit())
    set_rules();

  shared::WorkerReport report{.name = report_.name, .transactional = report_.transactional};
  std::vector<shared::TaskEpoch> to_order;
  for (const shared::Grant& grant : plan->grants) {
    if (grant.worker != report_.name) continue;
    report.granted.push_back(grant.task_epoch);
    if (!grant.revoked) {
      if (!tasks_.has(grant.task_epoch)) to_order.push_back(grant.task_epoch);
    } else if (!tasks_.has(grant.task_epoch)) {
      report.released.push_back(grant.task_epoch);
    } else {
      ports_.observer.reached(Milestone::during_handover);
      const OwnedTask* task = tasks_.find(grant.task_epoch);
      if (task != nullptr && task->needs_commit()) return begin_commit();
      tasks_.close(grant.task_epoch.task);
      return Progress::worked;
    }
  }
  if (report != report_) {
    report_ = std::move(report);
    return Progress::worked;
  }
  // If the plan is ever lost, the reports must show the leader whom to fence.
  if (!to_order.empty() && !is_reported()) return Progress::idle;

  for (const shared::TaskEpoch task_epoch : to_order) {
    // The leader can be the first to learn of an added partition.
    if (std::ranges::binary_search(layout_.tasks(), task_epoch.task) &&
        has_all_inputs(task_epoch.task))
      tasks_.order(task_epoch, report_.name);
  }
  followed_ = plan;
  return Progress::idle;
}

bool Worker::is_reported() const {
  return snapshot_->reported && std::ranges::count(snapshot_->reported->workers, report_) > 0;
}

}  // namespace weir::worker
