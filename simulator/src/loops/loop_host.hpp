#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kernel/fiber.hpp"
#include "loops/loop_process.hpp"
#include "weir/process.hpp"

namespace weir::loops {

using Loop = std::function<void(plain::Process&)>;

// One instance of a service, through all its lives. Like a supervisor, it starts the loop again
// after a fault or a ClientError. Any other exception comes out of the scheduler.
class LoopHost final : LoopProcess::Thread {
 public:
  // `strike_cluster` gets the faults that are for more than this instance.
  LoopHost(LoopSite& site, std::string service, std::string name, Loop loop,
           std::function<void(const plain::Fault&)> strike_cluster);

  const std::string& service() const { return service_; }
  const std::string& name() const { return name_; }
  bool running() const { return fiber_ != nullptr; }

  void inject(const plain::Fault& fault);
  void disarm() { armed_.clear(); }
  // Asks it to stop, and keeps it down until then.
  void stay_away_until(Timestamp time);
  void notice_outage();

 private:
  void block() override { fiber_->suspend(); }
  void go_on() override;
  void reach(std::string_view call) override;
  bool may_doze() const override { return true; }
  std::optional<faults::Fault> spring(faults::Fault::Kind kind,
                                      std::optional<std::string_view> producer) override;

  void start();
  void strike(const plain::Fault& fault, std::string_view call);
  void end_life(std::optional<Duration> down_for);
  void follow_ending();

  LoopSite& site_;
  std::string service_;
  std::string name_;
  Loop loop_;
  std::function<void(const plain::Fault&)> strike_cluster_;

  // The dead are kept, since the clients that a crash has leaked still point to them.
  std::vector<std::unique_ptr<plain::Process>> lives_;
  LoopProcess* life_ = nullptr;
  std::unique_ptr<kernel::Fiber> fiber_;

  std::vector<plain::Fault> armed_;
  // Once it has done as it was asked, and stopped.
  std::optional<Duration> down_for_;
  Timestamp starts_at_ = 0;
  Timestamp frozen_until_ = 0;
  Timestamp disconnected_until_ = 0;
  kernel::Event start_;
  kernel::Event thaw_;
  kernel::Event reconnect_;
};

}  // namespace weir::loops
