#pragma once

#include <span>

#include "choices/input.hpp"
#include "topology/layout.hpp"
#include "weir/events.hpp"

namespace weir::generators {

struct BoundEvents {
  std::string topic;
  EventShape shape;
  detail::MakeRecord make;
};

// The records of all events() for one run. Whatever the tape has, they keep to their shapes.
choices::Input draw_streams(std::span<const BoundEvents> all, std::span<const Layout> layouts,
                            choices::Tape& tape, Random& fresh);

}  // namespace weir::generators
