// What the checkers can still follow across an upgrade.
#pragma once

#include <set>

#include "topologies/application.hpp"

namespace weir::checkers {

// Whether the store means the same in every release that has it. It does not if one in between
// lacks it, and so has dropped its stream time.
bool is_steady(const topologies::Application& application, const Layout& layout, StoreId id);

// The work of all releases, as if `release` had done it: what was read from its inputs, and what
// happened at its steady stores. Checkers can follow these across an upgrade. The rest is left out,
// so it is of no use for a replay.
journal::Journal journal_in_terms_of(const topologies::Application& application,
                                     const topologies::Release& release);

// An upgrade can bring expired windows back: by a longer retention, or by losing a stream time.
// Expiry writes no tombstone, and each disk and the brokers delete in their own time, so the copies
// of such a row need not agree. These are the keys of the rows that one of them may have deleted.
// There are none in a store that all releases expire alike.
std::set<Bytes> revived_rows(const topologies::Application& application, const Layout& layout,
                             TaskId task, StoreId id);

}  // namespace weir::checkers
