#pragma once

#include <weir/topology.hpp>

namespace pinned {

// Has every kind of store. Its stored state is pinned, so its names and windows must not change.
weir::Topology every_store();

}  // namespace pinned
