// Callbacks for a running application's log, state and restores.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "weir/detail/wrong_function.hpp"

namespace weir {

enum class ApplicationState : std::uint8_t {
  // run() has not been called, or the topics are being set up.
  created,
  // The instance waits for its tasks, or restores some. The other tasks run meanwhile.
  rebalancing,
  // All of the instance's tasks run. It may have none.
  running,
  stopping,
  stopped,
  // The instance has stopped on an error.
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
  // How many records were restored since `started`.
  std::int64_t records = 0;
};

enum class LogLevel : std::uint8_t { info, warning, error };

// An exception from a listener is ignored.
struct Listeners {
  // Gets the log, in place of standard error. It is called on Weir's threads, one at a time, and
  // must not use the application.
  detail::Callback<void(LogLevel level, std::string_view message), detail::WrongListener> log;
  // Called on the thread that called run(). Processing continues meanwhile, so it may query.
  detail::Callback<void(ApplicationState from, ApplicationState to), detail::WrongListener> state;
  // Called on the restoring thread, which waits for it.
  detail::Callback<void(const RestoreProgress& progress), detail::WrongListener> restore;
};

}  // namespace weir
