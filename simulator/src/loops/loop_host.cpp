#include "loops/loop_host.hpp"

#include <algorithm>
#include <utility>

#include "base/hash.hpp"
#include "base/time.hpp"
#include "weir/clients.hpp"

namespace weir::loops {
namespace {

constexpr Duration restart_delay{1'000};

// A fault of a call waits for the client's call of that kind. Any other comes before a loop's call.
bool waits_for_client(const faults::Fault& fault) {
  return fault.type().target == faults::Target::call && !fault.type().is(faults::trait::delays);
}

}  // namespace

LoopHost::LoopHost(world::World& world, Activity& activity, Service& service, Loop loop)
    : world::Host(world),
      activity_(activity),
      service_(service),
      instance_(static_cast<int>(service.hosts.size())),
      name_(fmt::format("{}-{}", service.name, instance_)),
      loop_(std::move(loop)),
      start_(world.scheduler(), nullptr, [this] { start(); }),
      thaw_(world.scheduler(), nullptr,
            [this] {
              if (running() && world_.now() >= frozen_until_) process_->client().thaw();
            }),
      reconnect_(world.scheduler(), nullptr, [this] {
        if (running() && world_.now() >= disconnected_until_)
          process_->client().set_disconnected(false);
      }) {
  start();
}

void LoopHost::start() {
  if (running() || world_.now() < starts_at_) return;
  if (!processes_.empty()) world_.trace().tell("{} starts again", name_);

  auto environment =
      std::make_unique<LoopProcess>(world_, activity_, name_, static_cast<Thread&>(*this));
  process_ = environment.get();
  plain::Process& process =
      *processes_.emplace_back(detail::Access::make_unique<plain::Process>(std::move(environment)));
  StableHash seed;
  seed.add(name_);
  seed.add(world_.seed());
  seed.add(processes_.size());
  system_ =
      std::make_unique<LoopSystem>(*process_, activity_, service_.name, seed.value(), instance_);
  // A copy, so that what a mutable loop captured dies with the process.
  fiber_ = std::make_unique<kernel::Fiber>([loop = loop_, &process] { loop(process); });
  process_->start();
}

void LoopHost::go_on() {
  {
    system_->resume();
    const kernel::SystemScope simulated(system_.get());
    fiber_->resume();
  }
  if (fiber_->finished()) follow_ending();
}

void LoopHost::follow_ending() {
  const std::exception_ptr thrown = fiber_->thrown();
  end_process(thrown ? down_for_.value_or(restart_delay) : down_for_);
  try {
    if (thrown) std::rethrow_exception(thrown);
    world_.trace().tell("{} ends", name_);
  } catch (const plain::ClientError& error) {
    world_.trace().tell("{} dies of an error: {}", name_, error.what());
    activity_.errors.push_back(fmt::format("{}: {}", name_, error.what()));
  }
}

void LoopHost::end_process(std::optional<Duration> down_for) {
  process_->die();
  fiber_.reset();
  down_for_.reset();
  frozen_until_ = disconnected_until_ = 0;
  thaw_.cancel_timer();
  reconnect_.cancel_timer();
  if (!down_for) return;
  starts_at_ = std::max(starts_at_, after(world_.now(), *down_for));
  activity_.stay_busy_until(starts_at_);
  if (starts_at_ != never) start_.post_at(starts_at_, kernel::TimerKind::timeout);
}

void LoopHost::stay_away_until(Timestamp time) {
  const bool will_start = starts_at_ >= world_.now() && starts_at_ != never;
  starts_at_ = std::max(starts_at_, time);
  activity_.stay_faulty_until(time);
  if (running()) {
    if (!down_for_) down_for_ = Duration(0);
    process_->stop();
  } else if (starts_at_ == never) {
    start_.cancel_timer();
  } else if (will_start) {
    start_.post_at(starts_at_, kernel::TimerKind::timeout);
  }
}

void LoopHost::notice_outage() {
  if (running()) process_->client().connection().vitals.notify();
}

void LoopHost::before_call(std::string_view call) {
  std::vector<faults::Fault> due;
  while (const auto fault = take_armed([](const faults::Fault& each) {
           return !waits_for_client(each) && each.after.value_or(0) == 0;
         }))
    due.push_back(*fault);
  for (faults::Fault& fault : armed_) {
    if (call != poll_call && fault.after > 0) fault.after = fault.after.value_or(0) - 1;
  }
  next_call_ = call;
  for (const faults::Fault& fault : due) apply(fault);
  next_call_ = {};
}

void LoopHost::announce(const faults::Fault& fault) {
  world_.count(fault.kind);
  world_.trace().tell(fault.type().target == faults::Target::call ? "on {}, {}{}" : "{} {}{}",
                      name_, faults::in_words(fault),
                      next_call_.empty() ? "" : fmt::format(" before it calls {}", next_call_));
  activity_.stay_faulty_until(after(world_.now(), fault.period));
}

void LoopHost::hit_process(const faults::Fault& fault) {
  if (!running() && fault.kind != faults::Kind::away) return;
  announce(fault);
  const Timestamp end = after(world_.now(), fault.period);
  const auto last_until_end = [end](Timestamp& until, kernel::Event& ending) {
    until = std::max(until, end);
    until == never ? ending.cancel_timer() : ending.post_at(until, kernel::TimerKind::timeout);
  };
  switch (fault.type().transition.to) {
    case faults::State::down:
      return end_process(fault.period);
    case faults::State::stopping:
      down_for_ = fault.period;
      return process_->stop();
    case faults::State::paused:
      process_->client().freeze();
      return last_until_end(frozen_until_, thaw_);
    case faults::State::disconnected:
      process_->client().set_disconnected(true);
      return last_until_end(disconnected_until_, reconnect_);
    case faults::State::running:
      if (fault.type().is(faults::trait::delays)) return process_->hang(fault.period);
      if (fault.kind != faults::Kind::away) throw Error("no poll loop's host can inject the fault");
      for (const auto& host : service_.hosts) host->stay_away_until(end);
  }
}

std::optional<faults::Fault> LoopHost::trigger(faults::Kind kind,
                                               std::optional<std::string_view> /*producer*/) {
  std::optional<faults::Fault> fault = take_armed(
      [&](const faults::Fault& each) { return each.kind == kind && each.after.value_or(0) == 0; });
  if (!fault) return fault;
  fault->applied = world_.scheduler().random().one_in(2);
  announce(*fault);
  return fault;
}

}  // namespace weir::loops
