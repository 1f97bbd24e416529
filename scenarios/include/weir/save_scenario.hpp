#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "weir/test_driver.hpp"

namespace weir {

// Writes all that the driver has done as a scenario file, with each read() of an output topic as an
// expectation. `weir replay` then does the same, in a program that has the topology registered as
// `topology`. Throws Error if the file cannot be written, or cannot hold a step.
void save_scenario(const TopologyTestDriver& driver, const std::string& topology,
                   const std::string& path);
// For a cluster with several applications: each one's registered name, in the order added.
void save_scenario(const TopologyTestDriver& driver, const std::vector<std::string>& topologies,
                   const std::string& path);
// Two names in braces would otherwise also match a std::string's pair of iterators.
inline void save_scenario(const TopologyTestDriver& driver,
                          std::initializer_list<std::string> topologies, const std::string& path) {
  save_scenario(driver, std::vector<std::string>(topologies), path);
}

}  // namespace weir
