#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "search/explorer.hpp"

namespace weir {

// Calls `passes` for the numbers from 0 to `count` - 1, and returns the least for which it gives
// false. With more than one job the calls are made in child processes, and one that throws counts
// as false.
std::optional<std::int64_t> first_to_fail(std::int64_t count, int jobs,
                                          const std::function<bool(std::int64_t, Tally&)>& passes,
                                          Tally& total);

}  // namespace weir
