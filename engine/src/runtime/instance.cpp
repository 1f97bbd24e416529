#include "runtime/instance.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "coordination/admission.hpp"

namespace weir {

Instance::Parts::Parts(const Layout& layout, const Settings& settings, const Ports& ports,
                       const std::string& name)
    : feed(layout, ports, name),
      globals(layout, ports, name, settings),
      reporter(layout, ports, name, build_of(layout.graph(), settings)),
      worker(layout, settings, ports, feed, globals, name) {}

Instance::Instance(Topology topology, Settings settings, const Ports& ports)
    : settings_(std::move(settings)),
      ports_(ports),
      name_(fmt::format("{}-{:016x}", settings_.application_id, ports.entropy.next())),
      setup_(std::move(topology), settings_, ports.log, ports.clock, ports.logger) {}

Progress Instance::step() {
  try {
    return advance();
  } catch (...) {
    fail();
    return Progress::worked;
  }
}

Timestamp Instance::deadline() const {
  switch (state_) {
    case State::setting_up:
      return setup_.deadline();
    case State::running:
      return std::min({parts_->worker.deadline(), parts_->reporter.deadline(),
                       parts_->globals.retry_at(),
                       watches_for_idleness() ? parts_->idle_watch->deadline() : never});
    case State::stopping:
      return std::min(parts_->worker.deadline(), stop_by_);
    case State::stopped:
      break;
  }
  return never;
}

bool Instance::retrying() const {
  return state_ == State::running &&
         std::min(parts_->worker.retry_at(), parts_->globals.retry_at()) != never;
}

// Not during a commit, whose pending offsets would keep the watch, and so the commit, waiting.
bool Instance::watches_for_idleness() const {
  return parts_->idle_watch && !parts_->worker.committing();
}

bool Instance::request_commit() { return parts_ && parts_->worker.request_commit(); }

void Instance::request_stop() {
  if (state_ == State::setting_up) state_ = State::stopped;
  if (state_ != State::running) return;
  state_ = State::stopping;
  stop_by_ = after(ports_.clock.steady(), settings_.shutdown_timeout);
  parts_->leader.reset();
  parts_->idle_watch.reset();
  parts_->worker.request_stop();
}

void Instance::fail() {
  if (error_) {
    state_ = State::stopped;
    return;
  }
  error_ = std::current_exception();
  request_stop();
  if (parts_) parts_->worker.abandon();
}

Progress Instance::advance() {
  switch (state_) {
    case State::setting_up:
      return set_up();
    case State::running:
      return run();
    case State::stopping:
      return stop();
    case State::stopped:
      break;
  }
  return Progress::idle;
}

Progress Instance::set_up() {
  if (!setup_.done()) return setup_.step();
  parts_ = std::make_unique<Parts>(setup_.layout(), settings_, ports_, name_);
  state_ = State::running;
  return Progress::worked;
}

// The parts take turns, so that a step has at most one of their effects on the outside.
Progress Instance::run() {
  constexpr unsigned part_count = 4;
  Progress progress = parts_->feed.step();
  progress = std::max(progress, parts_->globals.step());
  progress = std::max(progress, follow_group());
  for (unsigned tried = 0; tried < part_count; ++tried) {
    Progress turn = Progress::idle;
    switch (next_turn_++ % part_count) {
      case 0:
        turn = step_worker();
        break;
      case 1:
        turn = parts_->reporter.step(parts_->worker.report());
        break;
      case 2:
        if (watches_for_idleness()) turn = parts_->idle_watch->step();
        break;
      default:
        if (parts_->leader) turn = parts_->leader->step();
    }
    if (turn == Progress::worked) return turn;
    progress = std::max(progress, turn);
  }
  return progress;
}

Progress Instance::follow_group() {
  Parts& parts = *parts_;
  if (!parts.member) {
    // Reporting first means that a leader who sees this member can also see its workers.
    if (parts.reporter.acknowledged() == nullptr || state_ != State::running) return Progress::idle;
    // Tasks would stand still here meanwhile.
    if (!parts.globals.ready()) return Progress::idle;
    parts.member =
        ports_.log.join_group({.group = settings_.application_id,
                               .name = name_,
                               .election_topic = layout()->control(TopicRole::plan).topic,
                               .session_timeout = settings_.session_timeout});
    return Progress::worked;
  }

  if (const Plan* plan = parts.feed.plan(); plan != nullptr && state_ == State::running) {
    if (const auto refused = plan->refused.find(name_); refused != plan->refused.end())
      throw_other_topology(refused->second, settings_);
  }
  GroupView group = parts.member->view();
  const bool new_generation = group.generation != parts.group.generation;
  // An instance that was expelled may have been away for longer than its report is kept.
  if (!parts.group.member_id.empty() && group.member_id != parts.group.member_id) {
    parts.reporter.repeat();
  }
  parts.group = std::move(group);
  if (parts.leader && (new_generation || !parts.group.leader || parts.leader->deposed())) {
    parts.leader.reset();
  }
  if (!parts.leader && parts.group.leader && state_ == State::running) {
    parts.leader = std::make_unique<Leader>(*layout(), settings_, ports_, parts.feed, name_);
  }
  // It outlasts a rebalance that leaves the leader as it is, and so keeps what it has seen.
  if (parts.leader && !parts.idle_watch && settings_.idle_advance) {
    parts.idle_watch =
        std::make_unique<IdleWatch>(*layout(), ports_, name_, *settings_.idle_advance);
  } else if (new_generation && !parts.group.leader) {
    parts.idle_watch.reset();
  }
  return Progress::idle;
}

Progress Instance::step_worker() {
  return parts_->worker.step(
      {parts_->member.get(), parts_->group, parts_->reporter.acknowledged()});
}

Progress Instance::stop() {
  Parts& parts = *parts_;
  const bool out_of_time = ports_.clock.steady() >= stop_by_;
  if (!parts.worker.stopped()) {
    if (!error_) {
      parts.feed.step();
      follow_group();
    }
    // Only waiting is cut short: what needs no answer from anyone is still done.
    const Progress progress = step_worker();
    if (progress == Progress::worked || !out_of_time) return progress;
    throw ShutdownTimeout(fmt::format(
        "the last commit did not finish within {} ms (shutdown.timeout.ms); the next owner will "
        "do that work again",
        settings_.shutdown_timeout.count()));
  }
  if (parts.member && !out_of_time && parts.member->leave().outcome == Outcome::retry) {
    return Progress::blocked;
  }
  state_ = State::stopped;
  return Progress::worked;
}

}  // namespace weir
