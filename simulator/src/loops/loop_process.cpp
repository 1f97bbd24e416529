#include "loops/loop_process.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/time.hpp"
#include "client/subscriber.hpp"

namespace weir::loops {
namespace {

using namespace std::chrono_literals;

// Work takes no time, so a loop that spins would keep the clock from ever moving.
constexpr std::int64_t most_calls_without_waiting = 100'000;
// Spells of outside calls and sends, between waits, since the last message. Any more are taken for
// a routine that will never end, such as a health check.
constexpr std::int64_t most_chores = 2'000;
// An empty poll lasts at least this part of the time for which the loop has been idle.
constexpr std::int64_t doze_divisor = 8;

}  // namespace

LoopProcess::LoopProcess(LoopSite& site, std::string name, Thread& thread)
    : site_(site),
      name_(std::move(name)),
      thread_(thread),
      client_(site.broker, *this, &thread),
      turn_(site.scheduler, &client_.process(), [this] { take_turn(); }),
      busy_at_(site.scheduler.now()) {}

std::unique_ptr<Subscriber> LoopProcess::subscribe(const GroupSubscription& subscription) {
  site_.groups.insert(subscription.group);
  site_.joins_until = after(site_.scheduler.now(), client::longest_first_join);
  site_.longest_timeout = std::max(site_.longest_timeout, subscription.max_poll_interval);
  return client::make_subscriber(client_.connection(), name_, subscription,
                                 [this] { return dozed(); });
}

void LoopProcess::before_call(std::string_view name) {
  if (++calls_without_waiting_ > most_calls_without_waiting) {
    idle(1ms);
    calls_without_waiting_ = most_calls_without_waiting;
  }
  next_call_ = name;
  turn_.post();
  thread_.block();
  kernel::Trace& trace = site_.scheduler.trace();
  // Polls and commits are told by what comes of them, as most bring nothing.
  if (name == poll_call || name == "commit_sync()" || name == "commit_async()") {
    trace.note("{} calls {}", name_, name);
  } else {
    trace.tell("{} calls {}", name_, name);
  }
  if (name == outside_call) note_chore();
}

void LoopProcess::take_turn() {
  if (!next_call_.empty()) thread_.reach(std::exchange(next_call_, {}));
  if (client_.process().frozen()) {
    // To be taken again at the thaw.
    turn_.post();
  } else if (site_.scheduler.now() < hung_until_) {
    turn_.post_at(hung_until_, kernel::TimerKind::timeout);
  } else {
    thread_.go_on();
  }
}

void LoopProcess::wait(Duration timeout) {
  calls_without_waiting_ = 0;
  chore_counted_ = false;
  turn_.post_at(after(site_.scheduler.now(), std::max(timeout, 1ms)), kernel::TimerKind::recurring);
  client_.news().wait(turn_);
  site_.broker.changed.wait(turn_);
  thread_.block();
  turn_.cancel_timer();
}

void LoopProcess::idle(Duration timeout) {
  const Timestamp now = site_.scheduler.now();
  dozing_from_ = after(now, timeout);
  const Duration doze(thread_.may_doze() ? (now - busy_at_) / doze_divisor : 0);
  wait(std::max(timeout, doze));
  dozed_ = dozed();
  dozing_from_ = never;
}

Duration LoopProcess::dozed() const {
  return dozed_ + Duration(std::max<Timestamp>(site_.scheduler.now() - dozing_from_, 0));
}

void LoopProcess::delivered(const TopicPartition& partition, Offset first, Offset last) {
  site_.scheduler.trace().tell(
      first == last ? "{0} polls {1}/{2} at offset {3}" : "{0} polls {1}/{2} at offsets {3} to {4}",
      name_, partition.topic, partition.partition, first, last);
  ++site_.batches;
  chores_ = 0;
  calls_without_waiting_ = 0;
  note_chore();
}

void LoopProcess::landed(broker::WriteTag /*tag*/, const TopicPartition& partition) {
  site_.scheduler.trace().tell("a message of {} reaches {}/{}", name_, partition.topic,
                               partition.partition);
  note_chore();
}

void LoopProcess::note_chore() {
  if (!std::exchange(chore_counted_, true)) ++chores_;
  if (chores_ > most_chores) return;
  busy_at_ = site_.scheduler.now();
  site_.stay_busy_until(busy_at_);
}

void LoopProcess::stop() {
  stopping_ = true;
  busy_at_ = site_.scheduler.now();
  client_.wake();
}

void LoopProcess::hang(Duration period) {
  hung_until_ = std::max(hung_until_, after(site_.scheduler.now(), period));
}

void LoopProcess::die() {
  client_.cut();
  turn_.cancel_timer();
  for (const auto& close : std::views::reverse(std::exchange(closers_, {}))) close();
}

}  // namespace weir::loops
