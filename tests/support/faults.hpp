// Running a topology under the explorer's fault schedules.
#pragma once

#include <functional>
#include <vector>

#include "support/rig.hpp"
#include "weir/random.hpp"

namespace weir::testing_support {

using Inputs = std::function<std::vector<InputRecord>(Random&)>;

struct RunInput {
  std::vector<InputRecord> records;
  // The same records, in the backlogs in which they reached the log.
  std::vector<std::vector<InputRecord>> backlogs;
};

struct FaultTest {
  TopologyFactory topology;
  Inputs inputs;
  // Exactly-once, unless this says otherwise. The cache's size, the threads and the standbys are
  // drawn for each run.
  Config config;
  // Three for a topic that is not listed.
  Rig::Partitions partitions;
  // Called after each run in which the built-in properties hold.
  std::function<void(const topologies::Application&, const RunInput&)> check;
  std::uint64_t runs = 40;
  Checks checks;
};

// The first failure of a built-in property, on three instances, or nothing. WEIR_FAULT_RUNS asks
// for more runs.
Text first_failure(const FaultTest& test);

// Up to 40 records over the topics, with four keys, the values "0" to "4", nulls, and times that
// repeat and go back.
Inputs nasty_records(std::vector<Text> topics);

}  // namespace weir::testing_support
