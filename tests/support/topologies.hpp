// Small topologies from "in" to "out", and ways to look into a simulated cluster.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "support/lone_application.hpp"
#include "weir/streams.hpp"

namespace weir::testing_support {

using namespace std::chrono_literals;

// Store "counts".
Topology counts();
// Windows of 10 ms with 5 ms of grace, in stores "windows" and "final-store".
Topology final_counts();

inline const Config& exactly_once() {
  static const Config config{{"processing.guarantee", "exactly_once_v2"}};
  return config;
}

inline const Config& at_least_once() {
  static const Config config{{"processing.guarantee", "at_least_once"}};
  return config;
}

// What a read_committed consumer has had or can get, in the order of writing.
std::vector<Record> records_in(const topologies::Application& cluster, const std::string& topic);
// Why the instance stopped; empty if not for an error.
std::string error_of(const topologies::Application& cluster, int instance);

}  // namespace weir::testing_support
