// What a direct run can do exactly as an instance on a cluster does. All else needs the cluster.
#pragma once

#include "topology/layout.hpp"
#include "weir/config.hpp"

namespace weir::direct {

bool can_run(const Config& config);
bool can_run(const Layout& layout);

}  // namespace weir::direct
