#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kernel/fiber.hpp"
#include "loops/loop_process.hpp"
#include "loops/loop_system.hpp"
#include "weir/process.hpp"
#include "world/host.hpp"

namespace weir::loops {

using Loop = std::function<void(plain::Process&)>;

class LoopHost;

struct Service {
  std::string name;
  // Among the workload's applications.
  std::size_t index = 0;
  std::vector<std::unique_ptr<LoopHost>> hosts;
};

// One instance of a service. Like a supervisor, it starts the loop again after a fault or a
// ClientError. Any other exception comes out of the scheduler.
class LoopHost final : public world::Host, LoopProcess::Thread {
 public:
  // It becomes the next of the service's hosts.
  LoopHost(world::World& world, Activity& activity, Service& service, Loop loop);

  const Service& service() const { return service_; }
  int instance() const { return instance_; }
  const std::string& name() const { return name_; }
  bool running() const { return fiber_ != nullptr; }

  // Asks it to stop, and keeps it down until then.
  void stay_away_until(Timestamp time);
  void notice_outage();

 private:
  void block() override { fiber_->suspend(); }
  void go_on() override;
  void before_call(std::string_view call) override;
  bool may_oversleep() const override { return true; }
  client::FaultSource* fault_source() override { return this; }
  std::optional<faults::Fault> trigger(faults::Kind kind,
                                       std::optional<std::string_view> producer) override;
  void hit_process(const faults::Fault& fault) override;

  void start();
  void announce(const faults::Fault& fault);
  void end_process(std::optional<Duration> down_for);
  void follow_ending();

  Activity& activity_;
  Service& service_;
  int instance_;
  std::string name_;
  Loop loop_;

  // Dead processes are kept, since the clients that a crash has leaked still point to them.
  std::vector<std::unique_ptr<plain::Process>> processes_;
  LoopProcess* process_ = nullptr;
  std::unique_ptr<LoopSystem> system_;
  std::unique_ptr<kernel::Fiber> fiber_;

  // The call that the loop is about to make, while armed faults are applied.
  std::string_view next_call_;
  // How long it stays down once it has stopped as it was asked to.
  std::optional<Duration> down_for_;
  Timestamp starts_at_ = 0;
  Timestamp frozen_until_ = 0;
  Timestamp disconnected_until_ = 0;
  kernel::Event start_;
  kernel::Event thaw_;
  kernel::Event reconnect_;
};

}  // namespace weir::loops
