// Which operations on topics a right application must get through with right results. After any
// other it may stop, or its input is no longer what the test gave it.
#pragma once

#include <vector>

#include "topologies/cluster.hpp"

namespace weir::process {

// The topics that the operation can suit at some time.
std::vector<const TopicLayout*> topics_open_to(faults::Operation::Kind kind, const Layout& layout);

bool is_survivable(const faults::Operation& operation, const topologies::Cluster& cluster);

}  // namespace weir::process
