#pragma once

#include <cstdint>
#include <optional>

#include "weir/types.hpp"

namespace weir::plain {

// Something that happens to a simulated poll loop, and is over after `period`.
struct Fault {
  enum class Kind : std::uint8_t {
    // It is killed, or is asked to stop. `period` after its end it starts again.
    crash,
    stop,
    // The whole process is frozen, heartbeats too.
    pause,
    // One call takes that long, while the heartbeats go on.
    hang,
    disconnect,
    // Its next commit, or its next batch of messages, has no answer and may or may not have
    // arrived.
    lose_commit,
    fail_send,
    // The brokers are down; every group rebalances. The instance only says when.
    outage,
    rebalance,
    // All instances of its service stop.
    away,
  };

  static constexpr Duration forever = Duration::max();

  Kind kind = Kind::crash;
  int instance = 0;
  // It lets this many calls pass, polls aside, and strikes before the next. By default, at once.
  std::optional<std::int64_t> after;
  Duration period{0};

  bool operator==(const Fault&) const = default;
};

}  // namespace weir::plain
