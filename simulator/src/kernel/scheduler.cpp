#include "kernel/scheduler.hpp"

#include <algorithm>

namespace weir::kernel {

Scheduler::Scheduler(std::uint64_t seed, Trace::Readers readers)
    : random_(seed), trace_(std::move(readers)) {}

bool Scheduler::run_one() {
  if (ready_.empty()) return false;
  const auto [place, ticket] = ready_.front();
  ready_.erase(*ticket);
  tick_ = place.first;
  ++turns_;
  trace_.mix(place.second);
  ticket->event().run();
  return true;
}

std::optional<Timestamp> Scheduler::next_timer() const {
  if (timers_.empty()) return std::nullopt;
  return timers_.front().place.first;
}

bool Scheduler::has_timeout() const {
  return std::ranges::any_of(timers_.entries(), [](const EventQueue::Entry& timer) {
    return timer.ticket->event().timer_kind_ == TimerKind::timeout;
  });
}

void Scheduler::move_clock_to(Timestamp time) {
  if (time > now_) {
    trace_.note("the clock moves to {}", time);
    clock_moved_.notify();
  }
  now_ = std::max(now_, time);
  while (!timers_.empty() && timers_.front().place.first <= now_) {
    Event& due = timers_.front().ticket->event();
    due.cancel_timer();
    due.post();
  }
}

std::int64_t Scheduler::draw_delay() {
  const std::uint64_t bits = random_.next();
  const std::uint64_t rarity = bits % 64;
  // Each is a power of two.
  const std::uint64_t longest = rarity == 0 ? 1024 : (rarity < 8 ? 64 : 4);
  return static_cast<std::int64_t>(1 + ((bits >> 8) & (longest - 1)));
}

void Signal::wait(Event& event) {
  const auto same = [&](const std::weak_ptr<Event*>& other) {
    return !other.owner_before(event.self_) && !event.self_.owner_before(other);
  };
  if (std::ranges::none_of(waiting_, same)) waiting_.emplace_back(event.self_);
}

void Signal::notify() {
  for (const auto& waiter : waiting_) {
    if (const auto event = waiter.lock()) (*event)->post();
  }
  waiting_.clear();
}

Event::Event(Scheduler& scheduler, Process* owner, std::function<void()> action)
    : scheduler_(scheduler),
      owner_(owner),
      action_(std::move(action)),
      self_(std::make_shared<Event*>(this)) {}

Event::~Event() {
  cancel_timer();
  scheduler_.ready_.erase(turn_);
}

void Event::post() {
  if (turn_.is_queued()) return;
  const std::int64_t tick = scheduler_.tick_ + (slowness_ * scheduler_.draw_delay());
  scheduler_.ready_.push(turn_, {tick, ++scheduler_.serial_});
}

void Event::post_at(Timestamp time, TimerKind kind) {
  timer_kind_ = kind;
  if (timer_.is_queued() && scheduler_.timers_.place_of(timer_).first == time) return;
  cancel_timer();
  if (time <= scheduler_.now_) {
    post();
    return;
  }
  scheduler_.timers_.push(timer_, {time, ++scheduler_.serial_});
}

void Event::cancel_timer() { scheduler_.timers_.erase(timer_); }

void Event::run() {
  if (owner_ != nullptr && owner_->frozen()) {
    owner_->thawed_.wait(*this);
  } else {
    action_();
  }
}

}  // namespace weir::kernel
