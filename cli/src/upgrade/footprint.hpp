// What a topology leaves on brokers and disks, as far as its description tells.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace weir::cli {

// What is optional or can be empty here is missing from some descriptions.
struct Footprint {
  struct Serde {
    std::string encoding;
    std::vector<std::int64_t> window_sizes;

    bool operator==(const Serde&) const = default;
  };

  struct Window {
    std::string type;
    std::int64_t size = 0;
    std::int64_t advance = 0;
    std::int64_t grace = 0;
    std::int64_t retention = 0;
    // Of a join's size, the part before the left record.
    std::optional<std::int64_t> before;
  };

  struct Store {
    std::string kind;
    std::size_t subtopology = 0;
    Serde key;
    Serde value;
    std::string key_type;
    std::string value_type;
    bool logged = true;
    bool persistent = true;
    bool unnamed = false;
    std::optional<Window> window;
    std::string emit;
    std::optional<std::int64_t> history;
    std::optional<std::int64_t> holds_for;
    // The input topics whose records can reach it.
    std::set<std::string> origins;
  };

  struct Topic {
    Serde key;
    Serde value;
    std::optional<std::int64_t> partitions;
    // Of a repartition topic: whether the topology chooses its partitions.
    std::optional<bool> fixed;
  };

  struct Subtopology {
    bool global = false;
    // Its topics, with repartition topics as "<application.id>-<name>".
    std::set<std::string> inputs;
    std::set<std::string> stores;
    std::optional<std::int64_t> tasks;
  };

  std::string application_id;
  bool knows_partitions = false;
  std::vector<Subtopology> subtopologies;
  std::map<std::string, Store> stores;
  std::map<std::string, Topic> inputs;
  std::map<std::string, Topic> outputs;
  std::map<std::string, Topic> repartitions;
  std::set<std::string> processors;

  const Subtopology& home_of(const Store& store) const { return subtopologies[store.subtopology]; }
};

// From a saved description or a scenario file. Throws ScenarioError.
Footprint read_footprint(const std::string& file);

}  // namespace weir::cli
