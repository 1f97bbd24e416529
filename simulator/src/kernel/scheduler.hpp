#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "kernel/event_queue.hpp"
#include "kernel/trace.hpp"
#include "ports/environment.hpp"
#include "weir/random.hpp"
#include "weir/types.hpp"

namespace weir::kernel {

// Wakes events when something changes.
class Signal {
 public:
  // Posts `event` at the next notify(), if it still exists.
  void wait(Event& event);
  void notify();

 private:
  std::vector<std::weak_ptr<Event*>> waiting_;
};

// Decides, from one seed, the order of all that happens, and keeps the virtual clock.
//
// An event takes no virtual time. Instead each event that is posted waits a random number of turns,
// mostly few and now and then very many, so that any message can be overtaken by a long run of
// others. The clock moves only when it is told to.
class Scheduler final : Entropy {
 public:
  explicit Scheduler(std::uint64_t seed, Trace::Readers readers = {});

  Timestamp now() const { return now_; }
  Random& random() { return random_; }
  Entropy& entropy() { return *this; }
  Trace& trace() { return trace_; }
  const Trace& trace() const { return trace_; }

  // False if no event is waiting for its turn.
  bool run_one();
  bool has_ready() const { return !ready_.empty(); }
  std::uint64_t turns() const { return turns_; }

  std::optional<Timestamp> next_timer() const;
  // Whether a timer is set that something is waiting out, as against one that merely recurs.
  bool has_timeout() const;
  // Posts the timers that this makes due.
  void move_clock_to(Timestamp time);
  Signal& clock_moved() { return clock_moved_; }

 private:
  friend class Event;

  std::uint64_t next() override { return random_.next(); }
  std::int64_t draw_delay();

  Random random_;
  Trace trace_;
  Timestamp now_ = 0;
  std::int64_t tick_ = 0;
  std::uint64_t serial_ = 0;
  std::uint64_t turns_ = 0;
  EventQueue ready_;
  EventQueue timers_;
  Signal clock_moved_;
};

// An operating-system process. While it is frozen, none of its events run.
class Process {
 public:
  bool frozen() const { return frozen_; }
  void freeze() { frozen_ = true; }
  void thaw() {
    frozen_ = false;
    thawed_.notify();
  }

 private:
  friend class Event;
  bool frozen_ = false;
  Signal thawed_;
};

enum class TimerKind : bool { recurring, timeout };

// Something to do, again and again. It can wait for a turn and for a time, each once at a time.
// Destroying it cancels both, but its own action must not.
class Event {
 public:
  // `owner` is null for what no freeze holds up.
  Event(Scheduler& scheduler, Process* owner, std::function<void()> action);
  ~Event();
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;

  void post();
  // From now on it waits this many times as long for each turn.
  void slow_down(std::int64_t factor) { slowness_ = factor; }
  // Replaces any earlier timer.
  void post_at(Timestamp time, TimerKind kind);
  void cancel_timer();

 private:
  friend class Scheduler;
  friend class Signal;

  void run();

  Scheduler& scheduler_;
  Process* owner_;
  std::function<void()> action_;
  std::shared_ptr<Event*> self_;
  EventQueue::Ticket turn_{*this};
  EventQueue::Ticket timer_{*this};
  TimerKind timer_kind_ = TimerKind::recurring;
  std::int64_t slowness_ = 1;
};

}  // namespace weir::kernel
