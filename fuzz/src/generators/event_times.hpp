#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "topology/layout.hpp"
#include "weir/events.hpp"

namespace weir::generators {

// Draws one run's timestamps, on the scale of one of the topology's windows.
class EventTimes {
 public:
  // `style` decides what holds for the whole run.
  EventTimes(std::span<const Layout> layouts, Random& style);

  // How far ahead of the latest time the next one is to be. It can be negative.
  std::int64_t draw_step(const EventShape& shape, Random& random) const;
  // The next time: the nearest to that step that the shape allows.
  Timestamp take(std::int64_t step, const EventShape& shape);

  // Whether a record with this time may still come.
  bool allows(Timestamp time, const EventShape& shape) const {
    return !shape.disorder || latest_ - time <= shape.disorder->count();
  }

 private:
  Timestamp on_an_edge(Random& random) const;

  std::int64_t size_ = 0;
  std::int64_t advance_ = 0;
  std::int64_t grace_ = 0;
  // Windows begin at multiples of the advance, and not at records.
  bool aligned_ = true;
  // How many records a window gets, and in how many sixteenths each oddity comes.
  std::int64_t density_;
  std::size_t ties_;
  std::size_t edges_;
  std::size_t stragglers_;
  Timestamp latest_ = 0;
  std::vector<Timestamp> used_;
};

}  // namespace weir::generators
