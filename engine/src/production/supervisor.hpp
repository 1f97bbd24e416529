#pragma once

#include <cstddef>

#include "ports/ports.hpp"
#include "support/progress.hpp"

namespace weir {

class Instance;

// Stands between a Runner and its instance, for a tool that steers or watches a real run.
class Supervisor {
 public:
  virtual ~Supervisor() = default;

  // The ports that the strand gets in place of the real ones. Called for each strand in turn,
  // before any step. The real observer must still hear of each change of state: the run ends by it.
  virtual Ports equip(std::size_t strand, const Ports& real) = 0;
  // In place of Instance::step(), on the strand's thread. The instance may be destroyed once a step
  // of the coordinator has left it stopped.
  virtual Progress step(Instance& instance, std::size_t strand) = 0;
};

}  // namespace weir
