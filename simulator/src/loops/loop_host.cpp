#include "loops/loop_host.hpp"

#include <algorithm>
#include <utility>

#include "base/time.hpp"
#include "weir/clients.hpp"

namespace weir::loops {
namespace {

using Kind = plain::Fault::Kind;

constexpr Duration restart_delay{1'000};

bool is_trap(Kind kind) { return kind == Kind::lose_commit || kind == Kind::fail_send; }

// By kind. Each takes the instance's name, the moment and the period.
constexpr auto tellings = std::to_array<std::string_view>(
    {"{0} crashes{1}", "{0} is asked to stop{1}", "{0} is frozen for {2} ms{1}",
     "{0} hangs for {2} ms{1}", "{0} is cut off from the brokers for {2} ms{1}"});

}  // namespace

LoopHost::LoopHost(LoopSite& site, std::string service, std::string name, Loop loop,
                   std::function<void(const plain::Fault&)> strike_cluster)
    : site_(site),
      service_(std::move(service)),
      name_(std::move(name)),
      loop_(std::move(loop)),
      strike_cluster_(std::move(strike_cluster)),
      start_(site.scheduler, nullptr, [this] { start(); }),
      thaw_(site.scheduler, nullptr,
            [this] {
              if (running() && site_.scheduler.now() >= frozen_until_) life_->client().thaw();
            }),
      reconnect_(site.scheduler, nullptr, [this] {
        if (running() && site_.scheduler.now() >= disconnected_until_)
          life_->client().set_disconnected(false);
      }) {
  start();
}

void LoopHost::start() {
  if (running() || site_.scheduler.now() < starts_at_) return;
  if (!lives_.empty()) site_.scheduler.trace().tell("{} starts again", name_);

  auto life = std::make_unique<LoopProcess>(site_, name_, static_cast<Thread&>(*this));
  life_ = life.get();
  plain::Process& process =
      *lives_.emplace_back(detail::Access::make_unique<plain::Process>(std::move(life)));
  // A copy, so that what a mutable loop captured dies with the process.
  fiber_ = std::make_unique<kernel::Fiber>([loop = loop_, &process] { loop(process); });
  life_->start();
}

void LoopHost::go_on() {
  fiber_->resume();
  if (fiber_->finished()) follow_ending();
}

void LoopHost::follow_ending() {
  const std::exception_ptr thrown = fiber_->thrown();
  end_life(thrown ? down_for_.value_or(restart_delay) : down_for_);
  try {
    if (thrown) std::rethrow_exception(thrown);
    site_.scheduler.trace().tell("{} ends", name_);
  } catch (const plain::ClientError& error) {
    site_.scheduler.trace().tell("{} dies of an error: {}", name_, error.what());
    site_.errors.push_back(fmt::format("{}: {}", name_, error.what()));
  }
}

void LoopHost::end_life(std::optional<Duration> down_for) {
  life_->die();
  fiber_.reset();
  down_for_.reset();
  frozen_until_ = disconnected_until_ = 0;
  thaw_.cancel_timer();
  reconnect_.cancel_timer();
  if (!down_for) return;
  starts_at_ = std::max(starts_at_, after(site_.scheduler.now(), *down_for));
  site_.stay_busy_until(starts_at_);
  if (starts_at_ != never) start_.post_at(starts_at_, kernel::TimerKind::timeout);
}

void LoopHost::stay_away_until(Timestamp time) {
  const bool will_start = starts_at_ >= site_.scheduler.now() && starts_at_ != never;
  starts_at_ = std::max(starts_at_, time);
  site_.stay_faulty_until(time);
  if (running()) {
    if (!down_for_) down_for_ = Duration(0);
    life_->stop();
  } else if (starts_at_ == never) {
    start_.cancel_timer();
  } else if (will_start) {
    start_.post_at(starts_at_, kernel::TimerKind::timeout);
  }
}

void LoopHost::notice_outage() {
  if (running()) life_->client().connection().vitals.notify();
}

void LoopHost::inject(const plain::Fault& fault) {
  if (fault.after || is_trap(fault.kind) || fault.kind == Kind::hang) {
    armed_.push_back(fault);
  } else {
    strike(fault, {});
  }
}

void LoopHost::reach(std::string_view call) {
  std::vector<plain::Fault> due;
  std::erase_if(armed_, [&](const plain::Fault& fault) {
    const bool strikes = !is_trap(fault.kind) && fault.after.value_or(0) == 0;
    if (strikes) due.push_back(fault);
    return strikes;
  });
  for (plain::Fault& fault : armed_) {
    if (call != poll_call && fault.after > 0) fault.after = fault.after.value_or(0) - 1;
  }
  for (const plain::Fault& fault : due) strike(fault, call);
}

void LoopHost::strike(const plain::Fault& fault, std::string_view call) {
  if (fault.kind >= Kind::outage) {
    strike_cluster_(fault);
    return;
  }
  if (!running()) return;
  ++site_.struck.at(index_of(fault.kind));
  site_.scheduler.trace().tell(tellings.at(index_of(fault.kind)), name_,
                               call.empty() ? "" : fmt::format(" before it calls {}", call),
                               fault.period.count());
  const Timestamp end = after(site_.scheduler.now(), fault.period);
  site_.stay_faulty_until(end);
  const auto last_until_end = [end](Timestamp& until, kernel::Event& ending) {
    until = std::max(until, end);
    until == never ? ending.cancel_timer() : ending.post_at(until, kernel::TimerKind::timeout);
  };
  if (fault.kind == Kind::crash) {
    end_life(fault.period);
  } else if (fault.kind == Kind::stop) {
    down_for_ = fault.period;
    life_->stop();
  } else if (fault.kind == Kind::pause) {
    life_->client().freeze();
    last_until_end(frozen_until_, thaw_);
  } else if (fault.kind == Kind::disconnect) {
    life_->client().set_disconnected(true);
    last_until_end(disconnected_until_, reconnect_);
  } else {
    life_->hang(fault.period);
  }
}

std::optional<faults::Fault> LoopHost::spring(faults::Fault::Kind kind,
                                              std::optional<std::string_view> /*producer*/) {
  const Kind wanted =
      kind == faults::Fault::Kind::lose_commit ? Kind::lose_commit : Kind::fail_send;
  const auto trap = std::ranges::find_if(armed_, [&](const plain::Fault& fault) {
    return fault.kind == wanted && fault.after.value_or(0) == 0;
  });
  if (trap == armed_.end()) return std::nullopt;
  const faults::Fault sprung{
      .kind = kind, .applied = site_.scheduler.random().one_in(2), .silence = trap->period};
  armed_.erase(trap);
  site_.stay_faulty_until(after(site_.scheduler.now(), sprung.silence));
  ++site_.struck.at(index_of(wanted));
  const char* fate = sprung.applied ? "arrives" : "is lost";
  site_.scheduler.trace().tell(wanted == Kind::fail_send ? "a send by {0} times out"
                                                         : "a commit by {0} {1}, and has no answer",
                               name_, fate);
  return sprung;
}

}  // namespace weir::loops
