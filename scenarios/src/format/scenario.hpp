// A scenario as a value: what a file says, checked, with its records already turned into bytes.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cluster/steps.hpp"
#include "expect/steps.hpp"
#include "journal/initial_state.hpp"
#include "records/topic.hpp"
#include "weir/checks.hpp"
#include "weir/config.hpp"
#include "weir/topology.hpp"

namespace weir::format {

using Action = step::AnyOr<step::ExpectRecords, step::ExpectTable, step::ExpectStore,
                           step::ExpectDropped, step::ExpectStop>;

struct Step {
  Action action;
  bool settle = true;
  std::string comment;
};

// How the name of a saved failure begins.
constexpr const char* counterexample_prefix = "a counterexample to ";

struct Scenario {
  std::string name;
  std::string comment;
  // A registered name, or the list of inline nodes.
  document::JsonPtr topology_source;
  TopologyFactory topology;
  // Only what the file sets.
  Config config;
  // Every topic that the topology reads or writes, but for its internal ones.
  std::map<std::string, records::ScenarioTopic> topics;
  int instances = 1;
  std::uint64_t seed = 0;
  Checks checks;
  // The wall clock follows the times of the records produced.
  bool pace = false;
  std::shared_ptr<const journal::InitialState> initial_state;
  std::vector<Step> steps;
  // About the memory for its state and its expected records, which counts toward a run's limit.
  std::size_t held_bytes = 0;
};

// With those of aborted transactions.
std::int64_t record_count(const Scenario& scenario);
// All that a scenario's steps produce for tasks to see, in order.
std::vector<InputRecord> produced_records(const Scenario& scenario);

// Folds the partitions that records name into those that their topics have.
void fit_partitions(std::vector<InputRecord>& records, const Scenario& scenario);

}  // namespace weir::format
