#pragma once

#include <chrono>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "ports/environment.hpp"

namespace weir::kafka {

// Carries the log lines of all clients of a connection to the Logger, without secrets or repeats.
// Safe from any thread.
class LogSink {
 public:
  // With a null `logger`, lines are dropped.
  LogSink(Logger* logger, std::vector<std::string> secrets);

  // `level` is a syslog level. Debug lines, which come only on request, are never held back.
  void write(int level, std::string_view client, std::string_view text);
  std::string redact(std::string_view text) const;
  // Lets go of the Logger, which a client that is slow to end could otherwise outlive.
  void close();

 private:
  bool admit(std::string_view text);

  const std::vector<std::string> secrets_;
  std::mutex mutex_;
  Logger* logger_;
  std::chrono::steady_clock::time_point window_end_;
  std::set<std::string> written_in_window_;
};

}  // namespace weir::kafka
