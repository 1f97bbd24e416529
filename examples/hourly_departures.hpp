#pragma once

#include <string>
#include <weir/json.hpp>
#include <weir/topology.hpp>

namespace examples {

// A record's key is the airport that the flight left from, and its timestamp is the flight's time.
struct Flight {
  std::string to;
  // In minutes; negative if the flight was early.
  int delay = 0;
  int miles = 0;

  bool operator==(const Flight&) const = default;
};
// With <weir/json.hpp>, this is all that a type needs to have a serde.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Flight, to, delay, miles)

// Reads "flights", and writes one final count for each airport and hour to "hourly-departures". A
// flight that is reported 30 minutes or more after its hour ended is dropped as late.
weir::Topology hourly_departures();

}  // namespace examples
