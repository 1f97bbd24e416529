// A TopologyTestDriver calls its tasks directly where it can, and otherwise uses a cluster.
#pragma once

#include <gtest/gtest.h>

#include <weir/test_driver.hpp>

namespace weir::testing_support {

// What a TopologyTestDriver is where it cannot call its tasks directly.
inline TopologyTestDriver driver_on_cluster(const TopologyFactory& topology,
                                            DriverOptions options = {}) {
  options.config.set("statestore.cache.max.bytes", "0");
  return ClusterDriver(topology, options);
}

enum class Way : bool { by_default, on_cluster };

inline void PrintTo(Way way, std::ostream* out) {
  *out << (way == Way::by_default ? "by_default" : "on_cluster");
}

class BothWays : public testing::TestWithParam<Way> {
 protected:
  static TopologyTestDriver make_driver(const TopologyFactory& topology,
                                        const DriverOptions& options = {}) {
    return GetParam() == Way::by_default ? TopologyTestDriver(topology, options)
                                         : driver_on_cluster(topology, options);
  }
};

inline const auto both_ways = testing::Values(Way::by_default, Way::on_cluster);

}  // namespace weir::testing_support
