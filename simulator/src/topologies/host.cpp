#include "topologies/host.hpp"

#include <algorithm>

#include "topologies/application.hpp"
#include "topologies/fault_point.hpp"

namespace weir::topologies {

Host::Host(Application& application, int number)
    : world::Host(application.world()),
      application_(application),
      number_(number),
      installed_(&application.releases().back()),
      running_(installed_),
      disk_(application.options().disks()),
      clock_(scheduler()) {
  for (std::size_t actor = 0; actor < instance::actor_count(installed_->settings); ++actor)
    steps_.emplace_back(scheduler(), nullptr, [this, actor] { step(actor); });
}

void Host::post_all() {
  for (kernel::Event& step : steps_) step.post();
}

void Host::cancel_timers() {
  for (kernel::Event& step : steps_) step.cancel_timer();
}

Host::State Host::state() const {
  if (!process_) return State::down;
  if (process_->frozen()) return State::paused;
  if (process_->disconnected()) return State::disconnected;
  return process_->stopping ? State::stopping : State::running;
}

void Host::start_process(ApplicationState first_state) {
  process_ = std::make_unique<InstanceProcess>(application_, *running_, number_, *disk_, clock_,
                                               *this, first_state);
  process_->record.spend = [this](Duration cost) { spend(cost); };
  post_all();
}

void Host::end_process(InFlight in_flight) {
  for (Thread& thread : process_->threads) thread.client.cut(in_flight);
  process_.reset();
  cancel_timers();
}

bool Host::make_commit_due() {
  if (!process_ || process_->stopping || state() == State::paused) return false;
  bool any = false;
  for (std::size_t actor = shared::first_worker_actor; actor < steps_.size(); ++actor) {
    if (world_.now() < busy_until(actor) || !process_->instance.request_commit(actor)) continue;
    steps_[actor].post();
    any = true;
  }
  return any;
}

void Host::make_purge_due() {
  if (process_ && process_->instance.request_purge()) steps_[shared::coordinator_actor].post();
}

std::optional<faults::Fault> Host::trigger(faults::Kind kind,
                                           std::optional<std::string_view> producer) {
  const auto due = std::ranges::find(armed_, kind, &faults::Fault::kind);
  if (due == armed_.end() || !process_) return std::nullopt;
  const auto writes_through_it = [&](const Thread& thread) {
    return thread.recorder.worker() == producer;
  };
  if (producer && std::ranges::none_of(process_->threads, writes_through_it)) return std::nullopt;
  if (due->after > 0) {
    due->after = due->after.value_or(0) - 1;
    return std::nullopt;
  }
  faults::Fault fault = std::move(*due);
  armed_.erase(due);
  announce(fault);
  threw_ = threw_ || fault.type().is(faults::trait::throws);
  if (fault.type().takes(faults::field::period))
    process_->hinder_until(after(world_.now(), fault.period));
  return fault;
}

void Host::step(std::size_t actor) {
  if (!process_ || state() == State::paused) return;
  if (world_.now() < busy_until(actor)) {
    steps_[actor].post_at(busy_until(actor), kernel::TimerKind::timeout);
    return;
  }
  journal::Recorder& recorder = process_->threads[actor].recorder;
  process_->record.stepping = true;
  stepping_ = actor;
  const Progress progress = step_with_simulated_system(actor);
  process_->record.stepping = false;
  clock_.run_ahead_to(no_timestamp);
  if (const std::optional<std::string>& overrun = process_->record.overrun) {
    threw_ = false;
    return exit_with(std::make_exception_ptr(Error(*overrun)));
  }
  // If a user's function has caught an injected exception, its work differs from any replay's. The
  // process then crashes, unless the engine has already rolled that work back.
  const bool rolled_back = actor == shared::restorer_actor ||
                           (actor >= shared::first_worker_actor && recorder.rolls_back());
  if (std::exchange(threw_, false) && !process_->instance.error() && !rolled_back)
    move_to(State::down);
  if (const auto milestone = process_ ? recorder.take_milestone() : std::nullopt)
    inject_at(*milestone);
  if (!process_ || state() == State::paused) return;

  if (process_->instance.needs_successor()) {
    trace().tell("instance {} sets up again", number_);
    const bool disconnected = process_->disconnected();
    end_process();
    start_process(ApplicationState::rebalancing);
    for (Thread& thread : process_->threads) thread.client.set_disconnected(disconnected);
  } else if (process_->instance.stopped()) {
    exit_with(process_->instance.error());
  } else if (progress == Progress::worked) {
    hang_if_armed(actor);
    steps_[actor].post();
  } else {
    await_news(actor, progress);
  }
}

Progress Host::step_with_simulated_system(std::size_t actor) {
  using Place = journal::SystemUse::Place;
  journal::SystemRecorder& system = process_->threads[actor].recorder.system();
  system.begin_step(actor == shared::coordinator_actor ? Place::global_store : Place::other);
  const kernel::SystemScope simulated(&system);
  const Progress progress = process_->instance.step(actor);
  system.end_step();
  return progress;
}

// Slow work moves only the actor's clock. The step ends at once, and the actor then waits until the
// world's clock has caught up.
void Host::spend(Duration cost) {
  const Timestamp until = after(clock_.steady(), cost);
  clock_.run_ahead_to(until);
  busy_until(stepping_) = until;
  // After so long a step, a shutdown or watchdog timeout is the fault's doing, not a bug.
  const Duration step_took(until - world_.now());
  if (step_took > running_->settings.shutdown_timeout / 4) process_->hinder_until(until);
  if (step_took > running_->settings.longest_step / 2) process_->hung = true;
  steps_[shared::coordinator_actor].post();
}

// A worker hangs by not taking its next step. To the watchdog, that looks like one long step.
void Host::hang_if_armed(std::size_t actor) {
  if (!process_->threads[actor].recorder.has_work()) return;
  const std::optional<faults::Fault> hang = trigger(faults::Kind::hang, std::nullopt);
  if (!hang) return;
  process_->hung = true;
  busy_until(actor) = after(std::max(world_.now(), busy_until(actor)), hang->period);
  // A real coordinator never sleeps for long.
  steps_[shared::coordinator_actor].post();
}

void Host::inject_at(Milestone milestone) {
  const auto is_due = [&](const faults::Fault& fault) { return fault.at == point_of(milestone); };
  if (const std::optional<faults::Fault> fault = take_armed(is_due)) apply(*fault);
}

void Host::await_news(std::size_t actor, Progress progress) {
  kernel::Event& step = steps_[actor];
  process_->threads[actor].client.news().wait(step);
  if (progress == Progress::blocked || process_->instance.polls(actor))
    world_.brokers().changed.wait(step);
  const Timestamp deadline = process_->instance.deadline(actor);
  if (deadline == never) {
    step.cancel_timer();
  } else if (deadline <= world_.now()) {
    // A deadline that has passed hides any later one, so the actor looks again whenever time moves.
    scheduler().clock_moved().wait(step);
  } else {
    step.post_at(deadline, process_->instance.waits(actor) ? kernel::TimerKind::timeout
                                                           : kernel::TimerKind::recurring);
  }
}

void Host::exit_with(const std::exception_ptr& error) {
  trace().tell("instance {} exits{}", number_, error ? " with an error" : "");
  application_.journal().tell_follower(number_, error ? "exits with an error" : "exits",
                                       {State::stopping, State::down});
  error_ = is_excused(error) ? nullptr : error;
  // A worker that hangs ends with its process.
  end_process();
}

bool Host::is_excused(const std::exception_ptr& error) const {
  const bool hindered =
      process_->disconnected() ||
      std::max(process_->hindered_until, world_.brokers().down_until()) >= process_->waiting_since;
  try {
    if (error) std::rethrow_exception(error);
  } catch (const worker::ShutdownTimeout&) {
    return hindered;
  } catch (const coordination::WorkerHung&) {
    return process_->hung;
  } catch (const coordination::StartupTimeout&) {
    return hindered;
  } catch (const std::exception& other) {
    return std::string_view(other.what()).find(detail::injected_mark) != std::string_view::npos;
  } catch (...) {
    return false;
  }
  return true;
}

void Host::announce(const faults::Fault& fault) {
  const std::string words = faults::in_words(fault);
  const bool is_call = fault.type().target == faults::Target::call;
  world_.count(fault.kind);
  trace().tell(is_call ? "on instance {}, {}" : "instance {} {}", number_, words);
  application_.journal().tell_follower(number_, words, fault.type().transition);
}

void Host::move_to(State to) {
  const auto leads_there = [&](const faults::FaultType& type) {
    return type.transition.to == to && (to != State::running || type.transition.from == state());
  };
  hit_process({std::ranges::find_if(faults::fault_table, leads_there)->kind});
}

// The application has checked that the fault makes sense in this state.
void Host::hit_process(const faults::Fault& fault) {
  if (fault.kind == faults::Kind::expire_transaction) {
    for (const Thread& thread : process_->threads) {
      if (world_.brokers().transactions.expire(thread.recorder.worker())) announce(fault);
    }
    return;
  }
  announce(fault);
  if (fault.kind == faults::Kind::skew_clock) {
    clock_.set_skew(fault.skew);
    return post_all();
  }
  switch (fault.type().transition.to) {
    case State::down:
      return crash(fault.disk, fault.in_flight);
    case State::stopping:
      if (!std::exchange(process_->stopping, true)) process_->waiting_since = world_.now();
      process_->instance.request_stop();
      return steps_[shared::coordinator_actor].post();
    case State::paused:
      cancel_timers();
      paused_at_ = world_.now();
      for (Thread& thread : process_->threads) thread.client.freeze();
      return;
    case State::disconnected:
      for (Thread& thread : process_->threads) thread.client.set_disconnected(true);
      return;
    case State::running:
      return revive(fault);
  }
}

void Host::revive(const faults::Fault& fault) {
  switch (fault.type().transition.from) {
    case State::down:
      error_ = nullptr;
      running_ = installed_;
      return start_process(ApplicationState::created);
    case State::paused:
      for (Thread& thread : process_->threads) thread.client.thaw();
      if (process_->stopping) process_->hinder_until(world_.now());
      return post_all();
    case State::disconnected:
      process_->hinder_until(world_.now());
      for (Thread& thread : process_->threads) thread.client.set_disconnected(false);
      return post_all();
    default:
      throw Error(fmt::format("no host can inject the fault '{}'", fault.type().name));
  }
}

kernel::LabelledTrace Host::trace() const { return {world_.trace(), application_.journal().label}; }

void Host::crash(DiskFate disk, InFlight in_flight) {
  if (disk != DiskFate::kept) world_.count(faults::kind_of(disk));
  disk_->cut();
  if (process_) end_process(in_flight);
  disk_->suffer(disk, scheduler().random());
  if (disk == DiskFate::lost) disk_->damaged.clear();
}

}  // namespace weir::topologies
