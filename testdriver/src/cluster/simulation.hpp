#pragma once

#include <memory>

#include "cluster/steps.hpp"
#include "loops/loops.hpp"
#include "topologies/applications.hpp"

// Not in weir::cluster, since the public weir/loop_driver.hpp names it.
namespace weir::detail {

// A world with its workload. Drivers and scenario files both take their steps through it, so that a
// saved file does just what its driver did.
class Simulation {
 public:
  // Where a step stands: the index of its application, and its own.
  struct Place {
    std::size_t application = 0;
    std::size_t step = 0;
  };

  explicit Simulation(std::uint64_t seed, kernel::Trace::Readers readers = {},
                      const journal::RunLimits& limits = {})
      : world(seed, std::move(readers)), applications(world, limits) {}

  // Makes poll loops the workload, in place of `applications`.
  loops::Loops& run_loops() { return *(loops = std::make_unique<loops::Loops>(world)); }
  // Instance 0 settles alone first, so that it has a task whatever the seed.
  void start_instances(topologies::Application& application, int count);

  // As an Advance step, but with no line in the story.
  void advance(Duration by);

  void perform(const step::Produce& produce, Place place);
  void perform(const step::Advance& advance, Place place);
  void perform(const step::AdvanceStreamTime& advance, Place place);
  void perform(step::Fault fault, Place place);
  void perform(const step::Run& run, Place place);
  void perform(const step::Upgrade& upgrade, Place place);

  world::World world;
  topologies::Applications applications;
  // Null unless they are the workload.
  std::unique_ptr<loops::Loops> loops;
};

}  // namespace weir::detail

namespace weir::cluster {
using detail::Simulation;
}
