#pragma once

#include <sys/types.h>

#include <memory>
#include <string>

#include "brokers/instance/channel.hpp"

namespace weir::brokers {

// A child process of this program that runs one instance. Destroying it kills the process.
class InstanceProcess {
 public:
  explicit InstanceProcess(const Launch& launch);
  ~InstanceProcess();
  InstanceProcess(const InstanceProcess&) = delete;
  InstanceProcess& operator=(const InstanceProcess&) = delete;

  Channel& channel() { return *channel_; }
  // Returns once it stands still.
  void freeze() const;
  // The same, for one that freezes itself.
  void await_frozen() const;
  void thaw() const;
  // Waits for its end, and says what ended it. What it has sent can still be received.
  std::string kill();

 private:
  pid_t pid_ = 0;
  std::unique_ptr<Channel> channel_;
};

}  // namespace weir::brokers
