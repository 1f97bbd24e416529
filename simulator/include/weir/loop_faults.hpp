#pragma once

#include <cstdint>
#include <optional>

#include "weir/detail/fault_table.hpp"
#include "weir/types.hpp"

namespace weir::plain {

// Something that happens to a simulated poll loop, and is over after `period`.
struct Fault {
  // - crash, stop: it is killed, or is asked to stop. `period` after its end it starts again.
  // - pause: the whole process is frozen, heartbeats too. disconnect: it reaches no broker.
  // - hang: one call takes that long, while the heartbeats go on.
  // - away: all instances of its service stop.
  // - outage, rebalance: the brokers are down; every group rebalances. The instance only says when.
  // docs/consumers.md also has those that leave a commit or a send without an answer. Injecting
  // any other kind throws Error. The default is a crash.
  using Kind = weir::detail::FaultKind;

  static constexpr Duration forever = Duration::max();

  Kind kind = weir::detail::plainest_fault;
  int instance = 0;
  // How many calls the loop makes, not counting polls, before the fault is injected. By default it
  // is injected at once.
  std::optional<std::int64_t> after;
  Duration period{0};

  bool operator==(const Fault&) const = default;
};

}  // namespace weir::plain
