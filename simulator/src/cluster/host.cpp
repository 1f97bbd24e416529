#include "cluster/host.hpp"

#include <algorithm>

#include "cluster/fault_point.hpp"
#include "cluster/follower.hpp"

namespace weir::sim {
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

std::string_view trap_in_words(const Fault& fault) {
  if (fault.kind == Fault::Kind::exception) return "the topology throws an exception";
  if (fault.kind == Fault::Kind::damage_disk) return "a read meets a damaged file";
  if (fault.kind == Fault::Kind::hang) return "a worker hangs";
  if (fault.kind == Fault::Kind::fill_disk) return "the disk is full";
  if (fault.kind == Fault::Kind::fail_send)
    return fault.error == SendError::too_large ? "a send is refused" : "a send times out";
  return fault.applied ? "a commit succeeds, but its answer is lost" : "a commit's request is lost";
}

void tell_follower(const Site& site, int instance, std::string_view kind, std::string_view words) {
  if (site.journal.follower != nullptr) site.journal.follower->befell(instance, kind, words);
}

}  // namespace

Host::Host(int number, Site& site, std::unique_ptr<Disk> disk)
    : number_(number), site_(site), disk_(std::move(disk)), clock_(scheduler()) {
  for (std::size_t strand = 0; strand < strand_count(site.settings); ++strand)
    steps_.emplace_back(scheduler(), nullptr, [this, strand] { step(strand); });
}

void Host::post_all() {
  for (Event& step : steps_) step.post();
}

void Host::cancel_timers() {
  for (Event& step : steps_) step.cancel_timer();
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
  life_ = std::make_unique<Life>(number_, *running_, *disk_, clock_, static_cast<Traps&>(*this),
                                 first_state);
  life_->record.spend = [this](Duration cost) { spend(cost); };
  post_all();
}

void Host::inject(const Fault& fault) {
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
  for (std::size_t strand = first_worker_strand; strand < steps_.size(); ++strand) {
    if (scheduler().now() < busy_until(strand) || !life_->instance.request_commit(strand)) continue;
    steps_[strand].post();
    any = true;
  }
  return any;
}

void Host::make_purge_due() {
  if (life_ && life_->instance.request_purge()) steps_[coordinator_strand].post();
}

std::optional<Fault> Host::spring(Fault::Kind kind, std::optional<std::string_view> producer) {
  const auto due = std::ranges::find(armed_, kind, &Fault::kind);
  if (due == armed_.end() || !life_) return std::nullopt;
  const auto writes_through_it = [&](const Thread& thread) {
    return thread.recorder.worker() == producer;
  };
  if (producer && std::ranges::none_of(life_->threads, writes_through_it)) return std::nullopt;
  if (due->after-- > 0) return std::nullopt;
  const Fault fault = *due;
  armed_.erase(due);
  ++site_.journal.faults[to_string(kind)];
  scheduler().trace().tell("on instance {}, {}", number_, trap_in_words(fault));
  tell_follower(site_, number_, to_string(kind), trap_in_words(fault));
  threw_ = threw_ || kind == Fault::Kind::exception || kind == Fault::Kind::damage_disk;
  life_->hindered_until = std::max(
      life_->hindered_until,
      kind >= Fault::Kind::lose_commit ? after(scheduler().now(), fault.silence) : no_timestamp);
  return fault;
}

void Host::step(std::size_t strand) {
  if (!life_ || state() == State::paused) return;
  if (scheduler().now() < busy_until(strand)) {
    steps_[strand].post_at(busy_until(strand), TimerKind::timeout);
    return;
  }
  Recorder& recorder = life_->threads[strand].recorder;
  life_->record.stepping = &recorder;
  stepping_ = strand;
  const Progress progress = life_->instance.step(strand);
  life_->record.stepping = nullptr;
  clock_.run_ahead_to(no_timestamp);
  // A function that catches the exception does what no replay would, so that must not be committed.
  const bool mended =
      strand == restorer_strand || (strand >= first_worker_strand && !recorder.has_tasks());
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
    hang_if_armed(strand);
    steps_[strand].post();
  } else {
    await_news(strand, progress);
  }
}

// The step ends at once, and its strand then waits for the rest of the world to get to its time.
void Host::spend(Duration cost) {
  const Timestamp until = after(clock_.steady(), cost);
  clock_.run_ahead_to(until);
  busy_until(stepping_) = until;
  // Whether a stop or the watchdog runs out of patience is then up to the cost that was chosen.
  const Duration step_took(until - scheduler().now());
  if (step_took > site_.settings.shutdown_timeout / 4)
    life_->hindered_until = std::max(life_->hindered_until, until);
  if (step_took > site_.settings.longest_step / 2) life_->hung = true;
  steps_[coordinator_strand].post();
}

// To the rest of its instance, a worker that never takes the step that it owes is stuck in one.
void Host::hang_if_armed(std::size_t strand) {
  if (!life_->threads[strand].recorder.has_work()) return;
  const std::optional<Fault> hang = spring(Fault::Kind::hang, std::nullopt);
  if (!hang) return;
  life_->hung = true;
  busy_until(strand) = after(std::max(scheduler().now(), busy_until(strand)), hang->silence);
  // A real coordinator never sleeps for long.
  steps_[coordinator_strand].post();
}

void Host::strike_at(Milestone milestone) {
  const auto due = std::ranges::find(armed_, point_of(milestone), &Fault::at);
  if (due == armed_.end()) return;
  const Fault fault = *due;
  armed_.erase(due);
  strike(fault);
}

void Host::await_news(std::size_t strand, Progress progress) {
  Event& step = steps_[strand];
  life_->threads[strand].client.news().wait(step);
  if (progress == Progress::blocked || life_->instance.polls(strand))
    site_.broker.changed.wait(step);
  const Timestamp deadline = life_->instance.deadline(strand);
  if (deadline == never) {
    step.cancel_timer();
  } else if (deadline <= scheduler().now()) {
    // One that it cannot act on hides the later ones, which a real process would poll for.
    scheduler().clock_moved().wait(step);
  } else {
    step.post_at(deadline,
                 life_->instance.waits(strand) ? TimerKind::timeout : TimerKind::recurring);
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
  } catch (const ShutdownTimeout&) {
    return hindered;
  } catch (const WorkerHung&) {
    return life_->hung;
  } catch (const StartupTimeout&) {
    return hindered;
  } catch (const std::exception& other) {
    return std::string_view(other.what()).find(injected_mark) != std::string_view::npos;
  } catch (...) {
    return false;
  }
  return true;
}

void Host::strike(const Fault& fault) {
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
  if (fault.kind == Fault::Kind::crash) {
    tell("crashes", in_words(fault.disk));
    crash(fault.disk, fault.in_flight);
  } else if (fault.kind == Fault::Kind::pause) {
    tell("freezes");
    cancel_timers();
    paused_at_ = scheduler().now();
    for (Thread& thread : life_->threads) thread.client.freeze();
  } else if (fault.kind == Fault::Kind::disconnect) {
    tell("is cut off from the brokers");
    for (Thread& thread : life_->threads) thread.client.set_disconnected(true);
  } else if (fault.kind == Fault::Kind::stop) {
    tell("is told to stop");
    if (!std::exchange(life_->stopping, true)) life_->waiting_since = scheduler().now();
    life_->instance.request_stop();
    steps_[coordinator_strand].post();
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

void strike_brokers(Site& site, Fault::Kind kind) {
  Broker& broker = site.broker;
  ++site.journal.faults[to_string(kind)];
  tell_follower(site, Follower::brokers, to_string(kind), to_string(kind));
  if (kind == Fault::Kind::rebalance) {
    broker.scheduler.trace().tell("the group rebalances");
    broker.group(site.settings.application_id).rebalance();
  } else if (kind == Fault::Kind::compact) {
    broker.scheduler.trace().tell("the topics are compacted");
    broker.topics.compact(broker.scheduler.now());
  } else {
    broker.scheduler.trace().tell("brokers apply retention, and instances purge what has expired");
    broker.topics.apply_retention(broker.scheduler.now());
    site.make_purges_due();
  }
}

}  // namespace weir::sim
