#include "loops/loop_process.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/time.hpp"

namespace weir::loops {
namespace {

using namespace std::chrono_literals;

// Work takes no time, so a loop that spins would keep the clock from ever moving.
constexpr std::int64_t most_calls_without_waiting = 100'000;
// How often a loop may wake up to send or call outside, with no new message, and still count as
// busy. Beyond that it is taken for background work that never ends, such as a health check.
constexpr std::int64_t most_idle_wakeups = 2'000;
// An empty poll lasts at least this part of the time for which the loop has been idle.
constexpr std::int64_t oversleep_divisor = 8;

}  // namespace

LoopProcess::LoopProcess(world::World& world, Activity& activity, std::string name, Thread& thread)
    : world_(world),
      activity_(activity),
      name_(std::move(name)),
      thread_(thread),
      client_(world.brokers(), *this, thread.fault_source()),
      turn_(world.scheduler(), &client_.process(), [this] { take_turn(); }),
      busy_at_(world.now()) {}

std::unique_ptr<Subscriber> LoopProcess::subscribe(const GroupSubscription& subscription) {
  activity_.joins_until = after(world_.now(), client::longest_first_join);
  activity_.longest_timeout = std::max(activity_.longest_timeout, subscription.max_poll_interval);
  return client_.subscribe_loop(subscription, name_, [this] { return overslept(); });
}

void LoopProcess::before_call(std::string_view name) {
  if (++calls_without_waiting_ > most_calls_without_waiting) {
    idle(1ms);
    calls_without_waiting_ = most_calls_without_waiting;
  }
  next_call_ = name;
  turn_.post();
  thread_.block();
  kernel::Trace& trace = world_.trace();
  // The story shows polls and commits only by their results, since most have none.
  if (name == poll_call || name == "commit_sync()" || name == "commit_async()") {
    trace.note("{} calls {}", name_, name);
  } else {
    trace.tell("{} calls {}", name_, name);
  }
  if (name == outside_call) note_work();
}

void LoopProcess::take_turn() {
  if (!next_call_.empty()) thread_.before_call(std::exchange(next_call_, {}));
  if (client_.process().frozen()) {
    // The turn is taken again when the process resumes.
    turn_.post();
  } else if (world_.now() < hung_until_) {
    turn_.post_at(hung_until_, kernel::TimerKind::timeout);
  } else {
    thread_.go_on();
  }
}

void LoopProcess::wait(Duration timeout) {
  calls_without_waiting_ = 0;
  wakeup_counted_ = false;
  turn_.post_at(after(world_.now(), std::max(timeout, 1ms)), kernel::TimerKind::recurring);
  client_.news().wait(turn_);
  world_.brokers().changed.wait(turn_);
  thread_.block();
  turn_.cancel_timer();
}

void LoopProcess::idle(Duration timeout) {
  const Timestamp now = world_.now();
  oversleeps_from_ = after(now, timeout);
  const Duration oversleep(thread_.may_oversleep() ? (now - busy_at_) / oversleep_divisor : 0);
  wait(std::max(timeout, oversleep));
  overslept_ = overslept();
  oversleeps_from_ = never;
}

Duration LoopProcess::overslept() const {
  return overslept_ + Duration(std::max<Timestamp>(world_.now() - oversleeps_from_, 0));
}

void LoopProcess::delivered(const TopicPartition& partition, Offset first, Offset last) {
  world_.trace().tell(
      first == last ? "{0} polls {1}/{2} at offset {3}" : "{0} polls {1}/{2} at offsets {3} to {4}",
      name_, partition.topic, partition.partition, first, last);
  ++activity_.batches;
  idle_wakeups_ = 0;
  calls_without_waiting_ = 0;
  note_work();
}

void LoopProcess::landed(broker::WriteTag /*tag*/, const TopicPartition& partition) {
  world_.trace().tell("a message of {} reaches {}/{}", name_, partition.topic, partition.partition);
  note_work();
}

void LoopProcess::note_work() {
  if (!std::exchange(wakeup_counted_, true)) ++idle_wakeups_;
  if (idle_wakeups_ > most_idle_wakeups) return;
  busy_at_ = world_.now();
  activity_.stay_busy_until(busy_at_);
}

void LoopProcess::stop() {
  stopping_ = true;
  busy_at_ = world_.now();
  client_.wake();
}

void LoopProcess::hang(Duration period) {
  hung_until_ = std::max(hung_until_, after(world_.now(), period));
}

void LoopProcess::die() {
  client_.cut();
  turn_.cancel_timer();
  for (const auto& close : std::views::reverse(std::exchange(closers_, {}))) close();
}

}  // namespace weir::loops
