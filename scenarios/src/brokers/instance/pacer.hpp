#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <string>

#include "brokers/instance/tripwire.hpp"
#include "brokers/instance/watched_log.hpp"
#include "production/supervisor.hpp"
#include "production/system.hpp"

namespace weir::brokers {

// Makes a Runner's instance keep to a replay's orders, and finds out how it stands.
class Pacer final : public production::Supervisor {
 public:
  // `stop` asks the Runner to.
  Pacer(const Graph& graph, std::string prefix, Channel& parent, const std::function<void()>& stop);

  Ports equip(std::size_t actor, const Ports& real) override;
  Progress step(instance::Instance& instance, std::size_t actor) override;

  // These two are for one thread, which is no actor's.
  void obey(const Orders& orders);
  // Gives the actors a moment to come to rest.
  InstanceStatus status(const Orders& orders);

 private:
  // Timeouts run for real, but the time of day is the scenario's.
  struct ScenarioClock final : Clock {
    Timestamp wall() override { return now; }
    Timestamp steady() override { return production::SystemClock().steady(); }

    std::atomic<Timestamp> now = 0;
  };

  // A test must no more call outside services on a real cluster than in the simulator.
  struct StandIns final : Effects {
    std::any call(TaskId /*task*/, const detail::EffectCall& effect) override {
      return effect.stand_in();
    }
  };

  struct PacedActor {
    std::unique_ptr<WatchedLog> log;
    std::unique_ptr<ActorWitness> witness;
    Wakeup* wakeup = nullptr;
    // The orders under which its last step began, if that found nothing to do.
    std::int64_t idle_under = -1;
  };

  Progress step_worker(instance::Instance& instance, std::size_t actor, Pace pace);
  bool is_idle() const;

  const Graph& graph_;
  const std::string prefix_;
  Channel& parent_;
  std::function<void()> stop_;
  Tripwire tripwire_;
  LogWatch watch_;
  ScenarioClock clock_;
  StandIns effects_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<PacedActor> actors_;
  // Null before its first step, and once it has stopped.
  instance::Instance* instance_ = nullptr;
  bool ended_ = false;
  std::int64_t serial_ = 0;
  Pace pace_ = Pace::held;
  // Tasks can be looked at only while no worker is in a step.
  bool inspecting_ = false;
  int workers_in_a_step_ = 0;
  std::int64_t activity_ = 0;
};

}  // namespace weir::brokers
