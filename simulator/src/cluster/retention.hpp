#pragma once

#include "broker/broker.hpp"
#include "topology/layout.hpp"

namespace weir::sim {

// Deletes the head of each window changelog, up to the first window that its store still keeps. A
// broker goes by the wall clock, which here has nothing to do with records' timestamps; this is the
// most that one with the right settings could delete.
void delete_expired(Broker& broker, const Layout& layout);

}  // namespace weir::sim
