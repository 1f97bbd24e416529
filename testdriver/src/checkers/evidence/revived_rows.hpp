#pragma once

#include <set>

#include "topologies/application.hpp"

namespace weir::checkers {

// An upgrade can bring expired windows back: by a longer retention, or by losing a stream time.
// Expiry writes no tombstone, and each disk and the brokers delete in their own time, so the copies
// of such a row need not agree. These are the keys of the rows that one of them may have deleted.
// There are none in a store that all releases expire alike.
std::set<Bytes> revived_rows(const topologies::Application& application, const Layout& layout,
                             TaskId task, StoreId id);

}  // namespace weir::checkers
