// A search whose runs can start with the topology that the one under test replaces.
#pragma once

#include "search/explorer.hpp"
#include "weir/registry.hpp"

namespace weir::searching {

// For the first application, once the search has its `without`. Throws Error if no upgrade can be
// made in a way that the search is allowed.
void add_previous(Search& search, const RegisteredTopology& previous);

// The same cluster, with the previous topology in place of the one under test.
format::Scenario starting_with_previous(format::Scenario scenario);
// The reverse, and with no upgrade steps. `base` is the search's.
format::Scenario starting_with_next(format::Scenario scenario, const format::Scenario& base);

}  // namespace weir::searching
