#include "cluster/host.hpp"

#include <algorithm>

#include "cluster/retention.hpp"

namespace weir::sim {
namespace {

using Kind = Fault::Kind;

FaultPoint point_of(Milestone milestone) {
  switch (milestone) {
    case Milestone::before_commit:
      return FaultPoint::before_commit;
    case Milestone::after_commit:
      return FaultPoint::after_commit;
    case Milestone::during_restore:
      return FaultPoint::during_restore;
    case Milestone::during_commit:
      return FaultPoint::during_commit;
    case Milestone::during_handover:
      break;
  }
  return FaultPoint::during_handover;
}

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
  if (fault.kind == Kind::exception) return "the topology throws an exception";
  if (fault.kind == Kind::fill_disk) return "the disk is full";
  if (fault.kind == Kind::fail_send)
    return fault.error == SendError::too_large ? "a send is refused" : "a send times out";
  return fault.applied ? "a commit succeeds, but its answer is lost" : "a commit's request is lost";
}

}  // namespace

Host::Host(int number, Site& site, std::unique_ptr<Disk> disk)
    : number_(number),
      site_(site),
      disk_(std::move(disk)),
      clock_(scheduler()),
      step_(scheduler(), nullptr, [this] { step(); }) {}

Host::State Host::state() const {
  if (!life_) return State::down;
  if (life_->client.process().frozen()) return State::paused;
  if (life_->client.disconnected()) return State::disconnected;
  return life_->stopping ? State::stopping : State::running;
}

void Host::start() {
  scheduler().trace().tell("instance {} starts", number_);
  error_ = nullptr;
  life_ = std::make_unique<Life>(number_, site_, *disk_, clock_, static_cast<Traps&>(*this));
  step_.post();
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
  life_->client.thaw();
  if (life_->stopping) life_->hindered_until = std::max(life_->hindered_until, scheduler().now());
  step_.post();
}

void Host::reconnect() {
  scheduler().trace().tell("instance {} reaches the brokers again", number_);
  life_->hindered_until = std::max(life_->hindered_until, scheduler().now());
  life_->client.set_disconnected(false);
  step_.post();
}

void Host::skew_clock(Duration by) {
  scheduler().trace().tell("the clock of instance {} is off by {} ms", number_, by.count());
  ++site_.journal.faults["skew_clock"];
  clock_.set_skew(by);
  step_.post();
}

bool Host::make_commit_due() {
  if (!life_ || life_->stopping || state() == State::paused) return false;
  if (!life_->instance.request_commit()) return false;
  step_.post();
  return true;
}

std::optional<Fault> Host::spring(Kind kind, std::optional<std::string_view> producer) {
  const auto due = std::ranges::find(armed_, kind, &Fault::kind);
  if (due == armed_.end() || !life_ || (producer && *producer != life_->recorder.worker()))
    return std::nullopt;
  if (due->after-- > 0) return std::nullopt;
  const Fault fault = *due;
  armed_.erase(due);
  ++site_.journal.faults[to_string(kind)];
  scheduler().trace().tell("on instance {}, {}", number_, trap_in_words(fault));
  threw_ = threw_ || kind == Kind::exception;
  life_->hindered_until =
      std::max(life_->hindered_until,
               kind == Kind::lose_commit ? after(scheduler().now(), fault.silence) : no_timestamp);
  return fault;
}

void Host::step() {
  if (!life_ || state() == State::paused) return;
  const Progress progress = life_->instance.step();

  // A function that catches the exception does what no replay would, so that must not be committed.
  if (std::exchange(threw_, false) && !life_->instance.error()) strike({});
  if (const auto milestone = life_ ? life_->recorder.take_milestone() : std::nullopt)
    strike_at(*milestone);
  if (!life_ || state() == State::paused) return;

  if (life_->instance.stopped()) {
    exit();
  } else if (progress == Progress::worked) {
    step_.post();
  } else {
    await_news(progress);
  }
}

void Host::strike_at(Milestone milestone) {
  const auto due = std::ranges::find(armed_, point_of(milestone), &Fault::at);
  if (due == armed_.end()) return;
  const Fault fault = *due;
  armed_.erase(due);
  strike(fault);
}

void Host::await_news(Progress progress) {
  life_->client.news().wait(step_);
  if (progress == Progress::blocked) site_.broker.changed.wait(step_);
  const Timestamp deadline = life_->instance.deadline();
  if (deadline <= scheduler().now()) {
    // One that it cannot act on hides the later ones, which a real process would poll for.
    scheduler().clock_moved().wait(step_);
  } else if (deadline != never) {
    step_.post_at(deadline, life_->instance.retrying() ? TimerKind::timeout : TimerKind::recurring);
  }
}

void Host::exit() {
  const std::exception_ptr error = life_->instance.error();
  scheduler().trace().tell("instance {} exits{}", number_, error ? " with an error" : "");
  error_ = is_excused(error) ? nullptr : error;
  life_.reset();
  step_.cancel_timer();
}

bool Host::is_excused(const std::exception_ptr& error) const {
  const bool hindered =
      life_->client.disconnected() ||
      std::max(life_->hindered_until, site_.broker.down_until()) >= life_->waiting_since;
  try {
    if (error) std::rethrow_exception(error);
  } catch (const ShutdownTimeout&) {
    // A rebalance holds back commits that are in no transaction.
    return hindered || (!site_.settings.exactly_once &&
                        !site_.broker.group(site_.settings.application_id).stable());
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
    strike_brokers(site_, fault.kind);
    return;
  }
  const auto tell = [&](std::string_view what, std::string_view more = "") {
    scheduler().trace().tell("instance {} {}{}{}", number_, what, in_words(fault.at), more);
    ++site_.journal.faults[to_string(fault.kind)];
  };
  if (fault.kind == Kind::crash) {
    tell("crashes", in_words(fault.disk));
    crash(fault.disk);
  } else if (fault.kind == Kind::pause) {
    tell("freezes");
    step_.cancel_timer();
    paused_at_ = scheduler().now();
    life_->client.freeze();
  } else if (fault.kind == Kind::disconnect) {
    tell("is cut off from the brokers");
    life_->client.set_disconnected(true);
  } else if (fault.kind == Kind::stop) {
    tell("is told to stop");
    if (!std::exchange(life_->stopping, true)) life_->waiting_since = scheduler().now();
    life_->instance.request_stop();
    step_.post();
  } else if (site_.broker.transactions.expire(life_->recorder.worker())) {
    tell("has its transaction time out");
  }
}

void Host::crash(DiskFate disk) {
  if (disk != DiskFate::kept)
    ++site_.journal.faults[disk == DiskFate::lost ? "lost_disk" : "unsynced_lost"];
  step_.cancel_timer();
  if (life_) life_->client.cut();
  disk_->cut();
  life_.reset();
  disk_->suffer(disk, scheduler().random());
}

void strike_brokers(Site& site, Kind kind) {
  Broker& broker = site.broker;
  ++site.journal.faults[to_string(kind)];
  if (kind == Kind::rebalance) {
    broker.scheduler.trace().tell("the group rebalances");
    broker.group(site.settings.application_id).rebalance();
  } else if (kind == Kind::compact) {
    broker.scheduler.trace().tell("the topics are compacted");
    broker.topics.compact(broker.scheduler.now());
  } else {
    broker.scheduler.trace().tell("retention deletes expired windows from the changelogs");
    delete_expired(broker, site.layout);
  }
}

}  // namespace weir::sim
