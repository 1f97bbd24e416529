#pragma once

#include <vector>

#include "topology/layout.hpp"
#include "weir/events.hpp"

namespace weir::generators {

// Draws the input of one run after another.
class InputGenerator {
 public:
  // Throws Error if the events do not fit the topologies.
  InputGenerator(const std::vector<Topology>& topologies, std::vector<Events> all);

  std::vector<InputRecord> operator()(Random& random) const;

 private:
  detail::Layouts layouts() const;

  std::vector<Layout> layouts_;
  std::vector<Events> all_;
  // One for each of all_; empty for a script.
  std::vector<detail::MakeRecord> makers_;
};

}  // namespace weir::generators
