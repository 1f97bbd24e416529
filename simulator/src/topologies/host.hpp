#pragma once

#include <deque>
#include <exception>
#include <memory>

#include "topologies/instance_process.hpp"
#include "world/host.hpp"

namespace weir::topologies {

// A machine with a disk and a clock, on which one instance at a time runs the engine.
class Host final : public world::Host {
 public:
  using State = faults::State;

  Host(Application& application, int number);

  State state() const;
  bool is_live() const { return state() == State::running || state() == State::stopping; }
  // Null when down.
  const instance::Instance* instance() const { return process_ ? &process_->instance : nullptr; }
  // What stopped its last instance, if that was an error which no fault accounts for.
  std::exception_ptr error() const { return error_; }
  Timestamp paused_at() const { return paused_at_; }
  // The release that its instance runs, or that the next one will.
  std::size_t release() const { return process_ ? process_->record.release : installed_->number; }
  // For its next start.
  void install(const Release& release) { installed_ = &release; }

  // Injects the fault that leads there from its present state.
  void move_to(State to);
  // The host must not be down.
  void ask_for_lease() { process_->instance.ask_for_lease(); }

  // True if that gave the instance something to do.
  bool make_commit_due();
  void make_purge_due();

 private:
  std::optional<faults::Fault> trigger(faults::Kind kind,
                                       std::optional<std::string_view> producer) override;
  Timestamp& busy_until(std::size_t actor) {
    return process_->threads[actor].client.connection().busy_until;
  }
  void step(std::size_t actor);
  Progress step_with_simulated_system(std::size_t actor);
  void spend(Duration cost);
  void inject_at(Milestone milestone);
  void hang_if_armed(std::size_t actor);
  void await_news(std::size_t actor, Progress progress);
  void post_all();
  void cancel_timers();
  void exit_with(const std::exception_ptr& error);
  bool is_excused(const std::exception_ptr& error) const;
  void hit_process(const faults::Fault& fault) override;
  void announce(const faults::Fault& fault);
  void revive(const faults::Fault& fault);
  void crash(DiskFate disk, InFlight in_flight);
  void start_process(ApplicationState first_state);
  void end_process(InFlight in_flight = InFlight::any);
  kernel::LabelledTrace trace() const;
  kernel::Scheduler& scheduler() const { return world_.scheduler(); }

  Application& application_;
  int number_;
  const Release* installed_;
  const Release* running_;
  std::unique_ptr<disk::Disk> disk_;
  VirtualClock clock_;
  std::unique_ptr<InstanceProcess> process_;
  std::exception_ptr error_;
  Timestamp paused_at_ = 0;
  bool threw_ = false;
  std::size_t stepping_ = 0;
  // By actor. They are the host's, not the process's, since a step can end the process.
  std::deque<kernel::Event> steps_;
};

}  // namespace weir::topologies
