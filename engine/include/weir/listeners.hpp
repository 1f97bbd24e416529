// What a running application tells of itself.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace weir {

enum class ApplicationState : std::uint8_t {
  // run() has not been called, or the topics are being set up.
  created,
  // It waits for its tasks, or restores some. The others run meanwhile.
  rebalancing,
  // All its tasks run. It may have none.
  running,
  stopping,
  stopped,
  // It has stopped on an error.
  failed,
};

std::string_view to_string(ApplicationState state);

// How far one task's copy of a store is in its changelog.
struct RestoreProgress {
  // Each `started` is followed by `finished` or, if the task is taken away first, by `suspended`. A
  // standby goes on with `applied` after it has finished.
  enum class Phase : std::uint8_t { started, applied, finished, suspended };

  Phase phase = Phase::started;
  bool standby = false;
  std::string store;
  std::string changelog;
  std::int32_t partition = 0;
  // The next offset to read, and the one to reach.
  std::int64_t position = 0;
  std::int64_t end = 0;
  // Since it started.
  std::int64_t records = 0;
};

enum class LogLevel : std::uint8_t { info, warning, error };

// What these throw is ignored.
struct Listeners {
  // In place of standard error. It is called on Weir's threads, one at a time, and must not use the
  // application.
  std::function<void(LogLevel level, std::string_view message)> log;
  // On the thread that called run(). The work goes on meanwhile, so it may query.
  std::function<void(ApplicationState from, ApplicationState to)> state;
  // On the thread that restores, which waits for it.
  std::function<void(const RestoreProgress& progress)> restore;
};

}  // namespace weir
