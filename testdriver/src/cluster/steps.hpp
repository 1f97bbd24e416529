// What a scenario or a driver can do to a simulation.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "faults/fault.hpp"
#include "topologies/release.hpp"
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
using faults::Fault;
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
using AnyOr = std::variant<Produce, Advance, AdvanceStreamTime, Fault, Run, Upgrade, More...>;

}  // namespace weir::step
