// Healthy clusters differ too, and most mistakes need nothing else to show.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "format/scenario.hpp"
#include "topology/layout.hpp"
#include "weir/random.hpp"

namespace weir::searching {

// What a search may choose for each run. The rest is as its base scenario has it.
struct Freedom {
  // Settings that no topology should depend on, such as the cache's size, where the base sets none.
  bool config = false;
  // The applications whose numbers of instances are open, by index.
  std::set<std::size_t> instances;
  // The topics whose numbers of partitions are open.
  std::set<std::string> partitions;
};

class Variation {
 public:
  // Throws TopologyError if no numbers of partitions suit the topology.
  Variation(format::Scenario base, Freedom freedom);

  format::Scenario draw(Random& random, bool fewest_partitions = false) const;
  // The base, with the numbers of partitions that most runs have.
  const format::Scenario& typical() const { return base_; }
  // The config keys that draw() may set.
  std::vector<std::string> open_keys(std::size_t application) const;
  // Takes over those of `other`'s counts that draw() could have chosen.
  void adopt_partitions(format::Scenario& scenario, const format::Scenario& other) const;

 private:
  void set_partitions(format::Scenario& scenario, std::int32_t count) const;

  format::Scenario base_;
  Freedom freedom_;
  // The topics that tasks read. All have the same count: two that a processor or a merge brings
  // together would otherwise fail for no fault of the topology.
  std::set<std::string> inputs_;
  std::vector<std::int32_t> input_counts_;
};

// By application; none for poll loops.
std::vector<Topology> topologies_of(const format::Scenario& scenario);
std::vector<Layout> layouts_for(const format::Scenario& scenario,
                                const std::vector<Topology>& built);

}  // namespace weir::searching
