#pragma once

#include <memory>

#include "cluster/driver.hpp"
#include "weir/finished_run.hpp"
#include "weir/loop_driver.hpp"

namespace weir::detail {

// Weir's own way to the private parts of the test library's public classes.
struct TestAccess {
  static const Driver& driver_of(const TopologyTestDriver& driver) { return *driver.driver_; }
  static plain::ClusterView view_of(std::shared_ptr<Simulation> simulation) {
    return plain::ClusterView(std::move(simulation));
  }
  static FinishedRun finished_run(const topologies::Applications& applications) {
    auto results = std::make_shared<Results>();
    for (const topologies::Application& each : applications) results->applications.push_back(&each);
    return FinishedRun(std::move(results));
  }
};

}  // namespace weir::detail
