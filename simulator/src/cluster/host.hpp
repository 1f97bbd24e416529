#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "client/client.hpp"
#include "cluster/recorder.hpp"
#include "disk/disk.hpp"
#include "runtime/instance.hpp"

namespace weir::sim {

class VirtualClock final : public Clock {
 public:
  explicit VirtualClock(const Scheduler& scheduler) : scheduler_(scheduler) {}
  Timestamp wall() override { return scheduler_.now(); }
  Timestamp steady() override { return scheduler_.now(); }

 private:
  const Scheduler& scheduler_;
};

struct Fault {
  enum class Kind : std::uint8_t { crash, pause };

  Kind kind = Kind::crash;
  FaultPoint at = FaultPoint::now;
  DiskFate disk = DiskFate::kept;
  // For whoever armed it to know it again.
  std::size_t label = 0;
};

// Puts a log of its own between an instance and its client, to give answers that the brokers here
// do not.
using LogDecorator = std::function<std::unique_ptr<Log>(Log&)>;

// What all hosts of a cluster share.
struct Site {
  TopologyFactory topology;
  Settings settings;
  const Layout& layout;
  Broker& broker;
  Journal& journal;
  Logger& logger;
  LogDecorator decorate_log;
};

// A machine with a disk, on which one instance at a time runs the engine.
class Host {
 public:
  enum class State : std::uint8_t { down, running, paused, stopping };

  Host(int number, Site& site, std::unique_ptr<Disk> disk);
  ~Host();
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  State state() const;
  // Null when down.
  const Instance* instance() const;
  // What stopped its last instance, if that was an error.
  std::exception_ptr error() const { return error_; }
  const std::vector<Fault>& armed() const { return armed_; }
  Timestamp paused_at() const { return paused_at_; }

  // Each of these expects a state in which it makes sense.
  void start();
  void stop();
  void inject(const Fault& fault);
  void resume();

  // True if that gave the instance something to do.
  bool make_commit_due();

 private:
  struct Life;

  void step();
  void strike(const Fault& fault);

  int number_;
  Site& site_;
  std::unique_ptr<Disk> disk_;
  std::unique_ptr<Life> life_;
  std::vector<Fault> armed_;
  std::exception_ptr error_;
  Timestamp paused_at_ = 0;
  // The host's, not the process's, since a step can end the process.
  Event step_;
};

}  // namespace weir::sim
