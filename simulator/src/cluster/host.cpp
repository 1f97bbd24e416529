#include "cluster/host.hpp"

#include <algorithm>

#include "support/numbers.hpp"

namespace weir::sim {
namespace {

class SeededEntropy final : public Entropy {
 public:
  explicit SeededEntropy(Random& random) : random_(random) {}
  std::uint64_t next() override { return random_.next(); }

 private:
  Random& random_;
};

FaultPoint point_of(Milestone milestone) {
  if (milestone == Milestone::before_commit) return FaultPoint::before_commit;
  return milestone == Milestone::after_commit ? FaultPoint::after_commit
                                              : FaultPoint::during_restore;
}

bool is_shutdown_timeout(const std::exception_ptr& error) {
  try {
    if (error) std::rethrow_exception(error);
  } catch (const ShutdownTimeout&) {
    return true;
  } catch (...) {
    return false;
  }
  return false;
}

std::size_t max_record_bytes(const Settings& settings) {
  const auto set = settings.producer.find("message.max.bytes");
  return parse_integer<std::size_t>(set == settings.producer.end() ? "" : set->second)
      .value_or(default_max_record_bytes);
}

}  // namespace

// One process, from its start to its exit or death.
struct Host::Life {
  Life(int number, Site& site, Disk& disk)
      : recorder(site.journal, site.layout, site.broker.scheduler.trace(), number),
        client(site.broker, recorder, max_record_bytes(site.settings)),
        decorated(site.decorate_log ? site.decorate_log(client) : nullptr),
        storage(disk.mount()),
        clock(site.broker.scheduler),
        entropy(site.broker.scheduler.random()),
        instance(
            site.topology(), site.settings,
            {decorated ? *decorated : client, *storage, clock, entropy, site.logger, recorder}) {}

  Recorder recorder;
  Client client;
  std::unique_ptr<Log> decorated;
  std::unique_ptr<Storage> storage;
  VirtualClock clock;
  SeededEntropy entropy;
  Instance instance;
  bool stopping = false;
  bool paused_while_stopping = false;
};

Host::Host(int number, Site& site, std::unique_ptr<Disk> disk)
    : number_(number),
      site_(site),
      disk_(std::move(disk)),
      step_(site.broker.scheduler, nullptr, [this] { step(); }) {}

Host::~Host() = default;

Host::State Host::state() const {
  if (!life_) return State::down;
  if (life_->client.process().frozen()) return State::paused;
  return life_->stopping ? State::stopping : State::running;
}

const Instance* Host::instance() const { return life_ ? &life_->instance : nullptr; }

void Host::start() {
  site_.broker.scheduler.trace().note("instance {} starts", number_);
  error_ = nullptr;
  life_ = std::make_unique<Life>(number_, site_, *disk_);
  step_.post();
}

void Host::stop() {
  site_.broker.scheduler.trace().note("instance {} is told to stop", number_);
  life_->stopping = true;
  life_->instance.request_stop();
  step_.post();
}

void Host::inject(const Fault& fault) {
  if (fault.at == FaultPoint::now) {
    strike(fault);
  } else {
    armed_.push_back(fault);
  }
}

void Host::resume() {
  site_.broker.scheduler.trace().note("instance {} resumes", number_);
  life_->client.thaw();
  step_.post();
}

bool Host::make_commit_due() {
  if (state() != State::running) return false;
  life_->instance.request_commit();
  if (life_->instance.deadline() > site_.broker.scheduler.now()) return false;
  step_.post();
  return true;
}

void Host::step() {
  if (!life_ || state() == State::paused) return;
  const Progress progress = life_->instance.step();

  if (const std::optional<Milestone> milestone = life_->recorder.take_milestone()) {
    const auto due = std::ranges::find(armed_, point_of(*milestone), &Fault::at);
    if (due != armed_.end()) {
      const Fault fault = *due;
      armed_.erase(due);
      strike(fault);
      return;
    }
  }
  if (life_->instance.stopped()) {
    site_.broker.scheduler.trace().note("instance {} exits", number_);
    error_ = life_->instance.error();
    // Giving up was right if a pause, or a rebalance that holds commits back, used up its time.
    const bool held_up = life_->paused_while_stopping ||
                         (!site_.settings.exactly_once &&
                          !site_.broker.group(site_.settings.application_id).stable());
    if (held_up && is_shutdown_timeout(error_)) error_ = nullptr;
    life_.reset();
    step_.cancel_timer();
    return;
  }
  if (progress == Progress::worked) {
    step_.post();
    return;
  }
  life_->client.news().wait(step_);
  if (progress == Progress::blocked) site_.broker.changed.wait(step_);
  if (const Timestamp deadline = life_->instance.deadline();
      deadline != never && deadline > site_.broker.scheduler.now()) {
    step_.post_at(deadline, life_->instance.retrying() ? TimerKind::timeout : TimerKind::recurring);
  }
}

void Host::strike(const Fault& fault) {
  Scheduler& scheduler = site_.broker.scheduler;

  step_.cancel_timer();
  if (fault.kind == Fault::Kind::pause) {
    scheduler.trace().note("instance {} is paused", number_);
    paused_at_ = scheduler.now();
    life_->paused_while_stopping = life_->stopping;
    life_->client.freeze();
    return;
  }
  scheduler.trace().note("instance {} crashes", number_);
  if (life_) life_->client.cut();
  disk_->cut();
  life_.reset();
  disk_->suffer(fault.disk, scheduler.random());
}

}  // namespace weir::sim
