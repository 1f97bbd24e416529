#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "client/client.hpp"
#include "ports/loop_environment.hpp"
#include "weir/process.hpp"
#include "world/world.hpp"

namespace weir::loops {

// What the poll loops of one world have done, so that the world can tell when they are idle.
struct Activity {
  void stay_busy_until(Timestamp time) {
    if (time != never) busy_until = std::max(busy_until, time);
  }

  void stay_faulty_until(Timestamp time) {
    stay_busy_until(time);
    if (time != never) faulty_until = std::max(faulty_until, time);
  }

  // When a loop last did some work, or when the last fault will be over.
  Timestamp busy_until = 0;
  // The longest of the members' max.poll.interval.ms, and a broker's transaction.max.timeout.ms.
  Duration longest_timeout = std::chrono::minutes(15);
  Timestamp faulty_until = 0;
  // By when every consumer so far has asked to join its group.
  Timestamp joins_until = 0;
  // Polls that gave messages.
  std::int64_t batches = 0;
  // The ClientErrors that have ended a loop.
  std::vector<std::string> errors;
  // Such as "worker reads system_clock", by the name of the service.
  std::set<std::string> system_uses;
};

// One process of a poll loop, as its clients see the world. Each call and each wait ends its turn.
class LoopProcess final : public detail::LoopEnvironment, Clock, client::WriteListener {
 public:
  // The thread that the loop runs on.
  class Thread {
   public:
    virtual ~Thread() = default;
    // Called by the loop. It returns after go_on().
    virtual void block() = 0;
    virtual void go_on() = 0;
    // The loop is about to make that call, unless a fault kills, freezes or hangs it.
    virtual void before_call(std::string_view /*call*/) {}
    // Whether an empty poll may overrun, to make idle time cheap.
    virtual bool may_oversleep() const { return false; }
    virtual client::FaultSource* fault_source() { return nullptr; }
  };

  LoopProcess(world::World& world, Activity& activity, std::string name, Thread& thread);

  const std::string& name() const override { return name_; }
  Log& log() override { return client_; }
  Clock& clock() override { return *this; }
  Entropy& entropy() override { return world_.scheduler().entropy(); }
  void warn(std::string_view message) override {
    world_.trace().tell("{} warns: {}", name_, message);
  }
  std::unique_ptr<Subscriber> subscribe(const GroupSubscription& subscription) override;
  void before_call(std::string_view name) override;
  void wait(Duration timeout) override;
  void idle(Duration timeout) override;
  void delivered(const TopicPartition& partition, Offset first, Offset last) override;
  void at_death(std::function<void()> close) override { closers_.push_back(std::move(close)); }
  void stop() override;
  bool stopping() const override { return stopping_; }

  client::Client& client() { return client_; }
  void start() { turn_.post(); }
  void hang(Duration period);
  // Nothing more gets out, and what it had open is closed.
  void die();

 private:
  Timestamp wall() override { return world_.now(); }
  Timestamp steady() override { return world_.now(); }
  void landed(broker::WriteTag tag, const TopicPartition& partition) override;

  void take_turn();
  void note_work();
  Duration overslept() const;

  world::World& world_;
  Activity& activity_;
  std::string name_;
  Thread& thread_;
  client::Client client_;
  kernel::Event turn_;
  std::vector<std::function<void()>> closers_;
  bool stopping_ = false;
  Timestamp hung_until_ = 0;

  // The call that it waits to make, until the thread has been told.
  std::string_view next_call_;
  std::int64_t calls_without_waiting_ = 0;
  Timestamp busy_at_;
  std::int64_t idle_wakeups_ = 0;
  bool wakeup_counted_ = false;
  Duration overslept_{0};
  Timestamp oversleeps_from_ = never;
};

}  // namespace weir::loops
