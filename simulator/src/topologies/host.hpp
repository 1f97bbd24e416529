#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <memory>
#include <vector>

#include "topologies/life.hpp"

namespace weir::topologies {

// A machine with a disk and a clock, on which one instance at a time runs the engine.
class Host : private client::Traps {
 public:
  enum class State : std::uint8_t { down, running, paused, stopping, disconnected };

  Host(int number, Site& site, std::unique_ptr<disk::Disk> disk);
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  State state() const;
  // Null when down.
  const instance::Instance* instance() const { return life_ ? &life_->instance : nullptr; }
  // What stopped its last instance, if that was an error which no fault accounts for.
  std::exception_ptr error() const { return error_; }
  const std::vector<faults::Fault>& armed() const { return armed_; }
  Timestamp paused_at() const { return paused_at_; }
  // That of its instance, or of its next one when it is down.
  std::size_t release() const { return life_ ? life_->record.release : installed_->release; }
  // For its next start.
  void install(Site& release) { installed_ = &release; }

  // Each of these expects a state in which it makes sense.
  void start();
  void inject(const faults::Fault& fault);
  void resume();
  void reconnect();
  void skew_clock(Duration by);
  void ask_for_lease() { life_->instance.ask_for_lease(); }
  void disarm() { armed_.clear(); }

  // True if that gave the instance something to do.
  bool make_commit_due();
  void make_purge_due();

 private:
  std::optional<faults::Fault> spring(faults::Fault::Kind kind,
                                      std::optional<std::string_view> producer) override;
  Timestamp& busy_until(std::size_t actor) {
    return life_->threads[actor].client.connection().busy_until;
  }
  void step(std::size_t actor);
  void spend(Duration cost);
  void strike_at(Milestone milestone);
  void hang_if_armed(std::size_t actor);
  void await_news(std::size_t actor, Progress progress);
  void post_all();
  void cancel_timers();
  void exit();
  bool is_excused(const std::exception_ptr& error) const;
  void strike(const faults::Fault& fault);
  void crash(DiskFate disk, InFlight in_flight);
  void begin_life(ApplicationState first_state);
  kernel::Scheduler& scheduler() const { return site_.broker.scheduler; }

  int number_;
  Site& site_;
  Site* installed_ = &site_;
  Site* running_ = &site_;
  std::unique_ptr<disk::Disk> disk_;
  VirtualClock clock_;
  std::vector<faults::Fault> armed_;
  std::unique_ptr<Life> life_;
  std::exception_ptr error_;
  Timestamp paused_at_ = 0;
  bool threw_ = false;
  std::size_t stepping_ = 0;
  // By actor. They are the host's, not the process's, since a step can end the process.
  std::deque<kernel::Event> steps_;
};

// For a fault that strikes_brokers().
void strike_brokers(Site& site, faults::Fault::Kind kind);

}  // namespace weir::topologies
