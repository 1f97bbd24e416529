// A scenario as a value: what a file says, checked, with its records already turned into bytes.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "driver/steps.hpp"
#include "weir/checks.hpp"
#include "weir/config.hpp"
#include "weir/errors.hpp"
#include "weir/format.hpp"
#include "weir/input.hpp"
#include "weir/topology.hpp"

namespace weir {

namespace sim {
struct Inheritance;
}

// The scenario itself is wrong, as opposed to the topology that it tests.
class ScenarioError : public Error {
 public:
  using Error::Error;
};

// Shared and opaque, which keeps steps cheap to copy and the JSON library out of this header.
using JsonPtr = std::shared_ptr<const nlohmann::json>;

struct RecordFormat {
  Format key;
  Format value;
};

namespace step {

enum class Order : std::uint8_t { exact, per_key, any };

// Expected records are a checked JSON array of RECORDs, since only the fields given are compared.
struct ExpectRecords {
  std::string topic;
  JsonPtr records;
  Order order = Order::exact;
};
struct ExpectTable {
  std::string topic;
  JsonPtr table;
};
struct ExpectStore {
  std::string store;
  JsonPtr entries;
};
struct ExpectDropped {
  std::int64_t count = 0;
};

// The step before it has stopped an instance, with an error that has this text in it.
struct ExpectStop {
  std::string message;
};

}  // namespace step

using Action = step::AnyOr<step::ExpectRecords, step::ExpectTable, step::ExpectStore,
                           step::ExpectDropped, step::ExpectStop>;

struct Step {
  Action action;
  bool settle = true;
  std::string comment;
};

struct ScenarioTopic {
  std::int32_t partitions = 1;
  // How this topic's bytes are shown: what the file says, or else the topology's serdes.
  RecordFormat format;
  // What the file said, so that it can be written again.
  std::optional<Encoding> declared_key;
  std::optional<Encoding> declared_value;
  ProducerKind producer = ProducerKind::java;
  TopicConfig config;
};

// How the name of a saved failure begins.
constexpr const char* counterexample_prefix = "a counterexample to ";

struct Scenario {
  std::string name;
  std::string comment;
  // A registered name, or the list of inline nodes.
  JsonPtr topology_source;
  TopologyFactory topology;
  // Only what the file sets.
  Config config;
  // Every topic that the topology reads or writes, but for its internal ones.
  std::map<std::string, ScenarioTopic> topics;
  int instances = 1;
  std::uint64_t seed = 0;
  Checks checks;
  // The wall clock follows the times of the records produced.
  bool pace = false;
  std::shared_ptr<const sim::Inheritance> inheritance;
  std::vector<Step> steps;
  // About the memory for its state and its expected records, which counts toward a run's limit.
  std::size_t held_bytes = 0;
};

}  // namespace weir
