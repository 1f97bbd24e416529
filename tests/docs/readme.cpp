// The README's topology and property. CTest expects the failure that the README shows.
#include <gtest/gtest.h>

#include <cstdint>
#include <map>
#include <string>
#include <weir/json.hpp>
#include <weir/property.hpp>
#include <weir/streams.hpp>

namespace manual::readme {

struct Flight {
  int delay = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Flight, delay)

rc::Gen<Flight> any_flight() { return rc::gen::construct<Flight>(rc::gen::inRange(-10, 60)); }

#include "README/weir.inc"

#include "README/weir-2.inc"

}  // namespace manual::readme
