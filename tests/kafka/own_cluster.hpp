// A broker for one test suite alone. The binary defines WEIR_KAFKA_SCRIPT and WEIR_OWN_CLUSTER_DIR.
#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <string>

namespace weir::contract {

// One minute is the shortest that a broker takes.
constexpr const char* short_offset_retention =
    "offsets.retention.minutes=1 offsets.retention.check.interval.ms=500";

template <class T>
T read_cluster_file(const std::string& name) {
  T content{};
  if (!(std::ifstream(WEIR_OWN_CLUSTER_DIR "/" + name) >> content)) {
    throw std::runtime_error("the cluster has no file " + name);
  }
  return content;
}

inline int run_kafka_script(std::string_view command) {
  // NOLINTNEXTLINE(bugprone-command-processor): it runs the project's own script
  return std::system(fmt::format("'{}' {}", WEIR_KAFKA_SCRIPT, command).c_str());
}

inline std::string shared_brokers;

// WEIR_TEST_BROKERS names it until it is stopped.
inline void start_own_cluster(const std::string& properties) {
  ::setenv("WEIR_KAFKA_DIR", WEIR_OWN_CLUSTER_DIR, 1);
  ::setenv("WEIR_KAFKA_PROPERTIES", properties.c_str(), 1);
  if (const char* shared = std::getenv("WEIR_TEST_BROKERS")) shared_brokers = shared;
  ::unsetenv("WEIR_TEST_BROKERS");
  // A run that was killed leaves its broker behind, perhaps frozen.
  ASSERT_EQ(run_kafka_script("stop"), 0);
  ASSERT_EQ(run_kafka_script("start"), 0);
  ::setenv("WEIR_TEST_BROKERS", read_cluster_file<std::string>("bootstrap").c_str(), 1);
}

inline void stop_own_cluster() {
  EXPECT_EQ(run_kafka_script("stop"), 0);
  ::setenv("WEIR_TEST_BROKERS", shared_brokers.c_str(), 1);
}

}  // namespace weir::contract
