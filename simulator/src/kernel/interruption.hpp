#pragma once

#include <csignal>

namespace weir::kernel {

// While an Interruption exists, SIGINT and SIGTERM are recorded and do not end the process.
class Interruption {
 public:
  Interruption();
  ~Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

  // The signal that was received, or 0.
  static int signal();

 private:
  struct sigaction on_interrupt_{};
  struct sigaction on_terminate_{};
};

}  // namespace weir::kernel
