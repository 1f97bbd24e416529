#include "topologies/host.hpp"

#include <algorithm>

#include "faults/fault_point.hpp"
#include "journal/follower.hpp"

namespace weir::topologies {
namespace {

std::string_view in_words(FaultPoint point) {
  constexpr auto words = std::to_array<std::string_view>(
      {"", " just before its commit", " just after its commit", " in mid-restore", " in mid-commit",
       " while it hands a task over"});
  return words.at(static_cast<std::size_t>(point));
}

std::string_view in_words(DiskFate disk) {
  if (disk == DiskFate::kept) return "";
  return disk == DiskFate::lost ? ", and loses its disk" : ", and loses its unsynced writes";
}

std::string_view trap_in_words(const faults::Fault& fault) {
  if (fault.kind == faults::Fault::Kind::exception) return "the topology throws an exception";
  if (fault.kind == faults::Fault::Kind::damage_disk) return "a read meets a damaged file";
  if (fault.kind == faults::Fault::Kind::hang) return "a worker hangs";
  if (fault.kind == faults::Fault::Kind::fill_disk) return "the disk is full";
  if (fault.kind == faults::Fault::Kind::fail_send)
    return fault.error == SendError::too_large ? "a send is refused" : "a send times out";
  return fault.applied ? "a commit succeeds, but its answer is lost" : "a commit's request is lost";
}

void tell_follower(const Site& site, int instance, std::string_view kind, std::string_view words) {
  if (site.journal.follower != nullptr) site.journal.follower->on_fault(instance, kind, words);
}

}  // namespace

Host::Host(int number, Site& site, std::unique_ptr<disk::Disk> disk)
    : number_(number), site_(site), disk_(std::move(disk)), clock_(scheduler()) {
  for (std::size_t actor = 0; actor < instance::actor_count(site.settings); ++actor)
    steps_.emplace_back(scheduler(), nullptr, [this, actor] { step(actor); });
}

void Host::post_all() {
  for (kernel::Event& step : steps_) step.post();
}

void Host::cancel_timers() {
  for (kernel::Event& step : steps_) step.cancel_timer();
}

Host::State Host::state() const {
  if (!life_) return State::down;
  if (life_->frozen()) return State::paused;
  if (life_->disconnected()) return State::disconnected;
  return life_->stopping ? State::stopping : State::running;
}

void Host::start() {
  scheduler().trace().tell("instance {} starts", number_);
  tell_follower(site_, number_, "start", "starts");
  error_ = nullptr;
  running_ = installed_;
  begin_life(ApplicationState::created);
}

void Host::begin_life(ApplicationState first_state) {
  life_ = std::make_unique<Life>(number_, *running_, *disk_, clock_,
                                 static_cast<client::Traps&>(*this), first_state);
  life_->record.spend = [this](Duration cost) { spend(cost); };
  post_all();
}

void Host::inject(const faults::Fault& fault) {
  if (fault.waits()) {
    armed_.push_back(fault);
  } else {
    strike(fault);
  }
}

void Host::resume() {
  scheduler().trace().tell("instance {} wakes up", number_);
  tell_follower(site_, number_, "resume", "wakes up");
  for (Thread& thread : life_->threads) thread.client.thaw();
  if (life_->stopping) life_->hindered_until = std::max(life_->hindered_until, scheduler().now());
  post_all();
}

void Host::reconnect() {
  scheduler().trace().tell("instance {} reaches the brokers again", number_);
  tell_follower(site_, number_, "reconnect", "reaches the brokers again");
  life_->hindered_until = std::max(life_->hindered_until, scheduler().now());
  for (Thread& thread : life_->threads) thread.client.set_disconnected(false);
  post_all();
}

void Host::skew_clock(Duration by) {
  scheduler().trace().tell("the clock of instance {} is off by {} ms", number_, by.count());
  ++site_.journal.faults["skew_clock"];
  clock_.set_skew(by);
  post_all();
}

bool Host::make_commit_due() {
  if (!life_ || life_->stopping || state() == State::paused) return false;
  bool any = false;
  for (std::size_t actor = shared::first_worker_actor; actor < steps_.size(); ++actor) {
    if (scheduler().now() < busy_until(actor) || !life_->instance.request_commit(actor)) continue;
    steps_[actor].post();
    any = true;
  }
  return any;
}

void Host::make_purge_due() {
  if (life_ && life_->instance.request_purge()) steps_[shared::coordinator_actor].post();
}

std::optional<faults::Fault> Host::spring(faults::Fault::Kind kind,
                                          std::optional<std::string_view> producer) {
  const auto due = std::ranges::find(armed_, kind, &faults::Fault::kind);
  if (due == armed_.end() || !life_) return std::nullopt;
  const auto writes_through_it = [&](const Thread& thread) {
    return thread.recorder.worker() == producer;
  };
  if (producer && std::ranges::none_of(life_->threads, writes_through_it)) return std::nullopt;
  if (due->after-- > 0) return std::nullopt;
  const faults::Fault fault = *due;
  armed_.erase(due);
  ++site_.journal.faults[to_string(kind)];
  scheduler().trace().tell("on instance {}, {}", number_, trap_in_words(fault));
  tell_follower(site_, number_, to_string(kind), trap_in_words(fault));
  threw_ =
      threw_ || kind == faults::Fault::Kind::exception || kind == faults::Fault::Kind::damage_disk;
  life_->hindered_until =
      std::max(life_->hindered_until, kind >= faults::Fault::Kind::lose_commit
                                          ? after(scheduler().now(), fault.silence)
                                          : no_timestamp);
  return fault;
}

void Host::step(std::size_t actor) {
  if (!life_ || state() == State::paused) return;
  if (scheduler().now() < busy_until(actor)) {
    steps_[actor].post_at(busy_until(actor), kernel::TimerKind::timeout);
    return;
  }
  journal::Recorder& recorder = life_->threads[actor].recorder;
  life_->record.stepping = &recorder;
  stepping_ = actor;
  const Progress progress = life_->instance.step(actor);
  life_->record.stepping = nullptr;
  clock_.run_ahead_to(no_timestamp);
  // A function that catches the exception does what no replay would, so that must not be committed.
  const bool mended = actor == shared::restorer_actor ||
                      (actor >= shared::first_worker_actor && !recorder.has_tasks());
  if (std::exchange(threw_, false) && !life_->instance.error() && !mended) strike({});
  if (const auto milestone = life_ ? recorder.take_milestone() : std::nullopt)
    strike_at(*milestone);
  if (!life_ || state() == State::paused) return;

  if (life_->instance.needs_successor()) {
    scheduler().trace().tell("instance {} sets up again", number_);
    const bool disconnected = life_->disconnected();
    for (Thread& thread : life_->threads) thread.client.cut();
    life_.reset();
    cancel_timers();
    begin_life(ApplicationState::rebalancing);
    for (Thread& thread : life_->threads) thread.client.set_disconnected(disconnected);
  } else if (life_->instance.stopped()) {
    exit();
  } else if (progress == Progress::worked) {
    hang_if_armed(actor);
    steps_[actor].post();
  } else {
    await_news(actor, progress);
  }
}

// The step ends at once, and its actor then waits for the rest of the world to get to its time.
void Host::spend(Duration cost) {
  const Timestamp until = after(clock_.steady(), cost);
  clock_.run_ahead_to(until);
  busy_until(stepping_) = until;
  // Whether a stop or the watchdog runs out of patience is then up to the cost that was chosen.
  const Duration step_took(until - scheduler().now());
  if (step_took > site_.settings.shutdown_timeout / 4)
    life_->hindered_until = std::max(life_->hindered_until, until);
  if (step_took > site_.settings.longest_step / 2) life_->hung = true;
  steps_[shared::coordinator_actor].post();
}

// To the rest of its instance, a worker that never takes the step that it owes is stuck in one.
void Host::hang_if_armed(std::size_t actor) {
  if (!life_->threads[actor].recorder.has_work()) return;
  const std::optional<faults::Fault> hang = spring(faults::Fault::Kind::hang, std::nullopt);
  if (!hang) return;
  life_->hung = true;
  busy_until(actor) = after(std::max(scheduler().now(), busy_until(actor)), hang->silence);
  // A real coordinator never sleeps for long.
  steps_[shared::coordinator_actor].post();
}

void Host::strike_at(Milestone milestone) {
  const auto due = std::ranges::find(armed_, faults::point_of(milestone), &faults::Fault::at);
  if (due == armed_.end()) return;
  const faults::Fault fault = *due;
  armed_.erase(due);
  strike(fault);
}

void Host::await_news(std::size_t actor, Progress progress) {
  kernel::Event& step = steps_[actor];
  life_->threads[actor].client.news().wait(step);
  if (progress == Progress::blocked || life_->instance.polls(actor))
    site_.broker.changed.wait(step);
  const Timestamp deadline = life_->instance.deadline(actor);
  if (deadline == never) {
    step.cancel_timer();
  } else if (deadline <= scheduler().now()) {
    // One that it cannot act on hides the later ones, which a real process would poll for.
    scheduler().clock_moved().wait(step);
  } else {
    step.post_at(deadline, life_->instance.waits(actor) ? kernel::TimerKind::timeout
                                                        : kernel::TimerKind::recurring);
  }
}

void Host::exit() {
  const std::exception_ptr error = life_->instance.error();
  scheduler().trace().tell("instance {} exits{}", number_, error ? " with an error" : "");
  tell_follower(site_, number_, "exit", error ? "exits with an error" : "exits");
  error_ = is_excused(error) ? nullptr : error;
  // A worker that hangs ends with its process.
  for (Thread& thread : life_->threads) thread.client.cut();
  life_.reset();
  cancel_timers();
}

bool Host::is_excused(const std::exception_ptr& error) const {
  const bool hindered =
      life_->disconnected() ||
      std::max(life_->hindered_until, site_.broker.down_until()) >= life_->waiting_since;
  try {
    if (error) std::rethrow_exception(error);
  } catch (const worker::ShutdownTimeout&) {
    return hindered;
  } catch (const coordination::WorkerHung&) {
    return life_->hung;
  } catch (const coordination::StartupTimeout&) {
    return hindered;
  } catch (const std::exception& other) {
    return std::string_view(other.what()).find(faults::injected_mark) != std::string_view::npos;
  } catch (...) {
    return false;
  }
  return true;
}

void Host::strike(const faults::Fault& fault) {
  if (fault.strikes_brokers()) {
    strike_brokers(*installed_, fault.kind);
    return;
  }
  const auto tell = [&](std::string_view what, std::string_view more = "") {
    scheduler().trace().tell("instance {} {}{}{}", number_, what, in_words(fault.at), more);
    tell_follower(site_, number_, to_string(fault.kind),
                  fmt::format("{}{}{}", what, in_words(fault.at), more));
    ++site_.journal.faults[to_string(fault.kind)];
  };
  if (fault.kind == faults::Fault::Kind::crash) {
    tell("crashes", in_words(fault.disk));
    crash(fault.disk, fault.in_flight);
  } else if (fault.kind == faults::Fault::Kind::pause) {
    tell("freezes");
    cancel_timers();
    paused_at_ = scheduler().now();
    for (Thread& thread : life_->threads) thread.client.freeze();
  } else if (fault.kind == faults::Fault::Kind::disconnect) {
    tell("is cut off from the brokers");
    for (Thread& thread : life_->threads) thread.client.set_disconnected(true);
  } else if (fault.kind == faults::Fault::Kind::stop) {
    tell("is told to stop");
    if (!std::exchange(life_->stopping, true)) life_->waiting_since = scheduler().now();
    life_->instance.request_stop();
    steps_[shared::coordinator_actor].post();
  } else {
    for (const Thread& thread : life_->threads) {
      if (site_.broker.transactions.expire(thread.recorder.worker()))
        tell("has its transaction time out");
    }
  }
}

void Host::crash(DiskFate disk, InFlight in_flight) {
  if (disk != DiskFate::kept)
    ++site_.journal.faults[disk == DiskFate::lost ? "lost_disk" : "unsynced_lost"];
  cancel_timers();
  if (life_) {
    for (Thread& thread : life_->threads) thread.client.cut(in_flight);
  }
  disk_->cut();
  life_.reset();
  disk_->suffer(disk, scheduler().random());
  if (disk == DiskFate::lost) disk_->damaged.clear();
}

void strike_brokers(Site& site, faults::Fault::Kind kind) {
  broker::Broker& broker = site.broker;
  ++site.journal.faults[to_string(kind)];
  tell_follower(site, journal::Follower::brokers, to_string(kind), to_string(kind));
  if (kind == faults::Fault::Kind::rebalance) {
    broker.scheduler.trace().tell("the group rebalances");
    broker.group(site.settings.application_id).rebalance();
  } else if (kind == faults::Fault::Kind::compact) {
    broker.scheduler.trace().tell("the topics are compacted");
    broker.topics.compact(broker.scheduler.now());
  } else {
    broker.scheduler.trace().tell("brokers apply retention, and instances purge what has expired");
    broker.topics.apply_retention(broker.scheduler.now());
    site.make_purges_due();
  }
}

}  // namespace weir::topologies
