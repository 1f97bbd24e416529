// What a scenario or a driver can do to a cluster.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "faults/fault.hpp"
#include "faults/operation.hpp"
#include "topologies/upgrade.hpp"
#include "weir/input.hpp"

namespace weir::step {

// Also what produce_file becomes.
struct Produce {
  std::vector<InputRecord> records;
  // In a transaction that is aborted, so no task may see them.
  bool aborted = false;
};
struct Advance {
  Duration by{0};
};
struct AdvanceStreamTime {
  Timestamp to = 0;
};
struct Inject {
  // Of no account for a fault that strikes the brokers at once.
  int instance = 0;
  faults::Fault fault;
};
struct Resume {
  int instance = 0;
};
struct Reconnect {
  int instance = 0;
};
struct Start {
  int instance = 0;
};
struct SkewClock {
  int instance = 0;
  Duration by{0};
};
struct Outage {
  Duration period{0};
};
struct Slow {
  std::string topic;
  std::optional<std::int32_t> partition;
  Duration period{0};
};
using faults::Operation;
using weir::SlowWork;
struct FailEffect {
  // Empty for any.
  std::string name;
  EffectError error = EffectError::failed;
};
struct Rewind {
  // Empty for all of the application's own inputs.
  std::string topic;
};
// Lets the scheduler take this many turns, so that the next step finds work half done.
struct Run {
  std::int64_t events = 0;
};
struct Upgrade {
  topologies::Upgrade how;
  // What a file says for the topology: a registered name, or else the JSON of inline nodes.
  std::string name;
  std::string nodes;
};

template <class... More>
using AnyOr =
    std::variant<Produce, Advance, AdvanceStreamTime, Inject, Resume, Reconnect, Start, SkewClock,
                 Outage, Slow, SlowWork, FailEffect, Operation, Rewind, Run, Upgrade, More...>;

}  // namespace weir::step
