// The README's topology and property. CTest expects the failure that the README shows.
#include <gtest/gtest.h>

#include <weir/property.hpp>

#include "domain.hpp"

namespace manual::readme {

rc::Gen<Flight> any_flight() { return rc::gen::just(Flight{"MDW"}); }

#include "README/weir.inc"

#include "README/weir-2.inc"

}  // namespace manual::readme
