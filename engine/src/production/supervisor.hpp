#pragma once

#include <cstddef>

#include "base/progress.hpp"
#include "ports/ports.hpp"

namespace weir::instance {
class Instance;
}  // namespace weir::instance

namespace weir::production {

// Stands between a Runner and its instance, for a tool that steers or watches a real run.
class Supervisor {
 public:
  virtual ~Supervisor() = default;

  // The ports that the actor gets in place of the real ones. Called for each actor in turn,
  // before any step. Each change of state must still reach the real observer, which ends the run.
  virtual Ports equip(std::size_t actor, const Ports& real) = 0;
  // In place of Instance::step(), on the actor's thread. The instance may be destroyed once a step
  // of the coordinator has left it stopped.
  virtual Progress step(instance::Instance& instance, std::size_t actor) = 0;
};

}  // namespace weir::production
