#pragma once

#include <vector>

#include "topology/layout.hpp"
#include "weir/events.hpp"
#include "weir/random.hpp"

namespace weir::generators {

// Draws one run's timestamps, on the scale of one of the topology's windows.
class EventTimes {
 public:
  EventTimes(std::span<const Layout> layouts, Random& random);

  Timestamp next(const EventShape& shape);
  // Whether a record with this time may still come.
  bool allows(Timestamp time, const EventShape& shape) const;

 private:
  Timestamp ahead(std::int64_t spacing);
  Timestamp behind();
  Timestamp on_an_edge();

  Random& random_;
  std::int64_t size_ = 0;
  std::int64_t advance_ = 0;
  std::int64_t grace_ = 0;
  // Windows begin at multiples of the advance, and not at records.
  bool aligned_ = true;
  // For this run: how many records a window gets, and in how many sixteenths each oddity comes.
  std::int64_t density_;
  std::size_t ties_;
  std::size_t edges_;
  std::size_t stragglers_;
  Timestamp latest_ = 0;
  std::vector<Timestamp> used_;
};

}  // namespace weir::generators
