#include "cluster/simulation.hpp"

#include "world/advance_limits.hpp"

namespace weir::detail {

void Simulation::start_instances(topologies::Application& application, int count) {
  for (int instance = 0; instance < count; ++instance) {
    application.start(instance);
    if (instance == 0) world.settle();
  }
  world.settle();
}

void Simulation::advance(Duration by) {
  if (applications.any_live()) world::require_advance_for_instances(by);
  world.advance(by);
}

void Simulation::perform(const step::Produce& produce, Place /*place*/) {
  if (produce.aborted) return world.produce_aborted(produce.records);
  for (const InputRecord& record : produce.records) world.produce(record);
}

void Simulation::perform(const step::Advance& advance, Place /*place*/) {
  if (advance.by.count() > 0) world.trace().tell("{} ms pass", advance.by.count());
  this->advance(advance.by);
}

void Simulation::perform(const step::AdvanceStreamTime& advance, Place place) {
  applications[place.application].advance_stream_time(advance.to);
}

void Simulation::perform(step::Fault fault, Place place) {
  fault.application = place.application;
  fault.step = place.step;
  world.inject(fault);
}

void Simulation::perform(const step::Run& run, Place /*place*/) { world.run(run.events); }

void Simulation::perform(const step::Upgrade& upgrade, Place place) {
  applications[place.application].upgrade(upgrade.how);
}

}  // namespace weir::detail
