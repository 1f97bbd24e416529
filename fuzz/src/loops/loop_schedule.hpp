#pragma once

#include <cstdint>
#include <vector>

#include "loops/loop_scenario.hpp"
#include "weir/loop_property.hpp"

namespace weir {

// The brokers' default.
constexpr Duration loop_offset_retention = std::chrono::days(7);

// The faults that the test allows. Throws Error for a name that there is not.
std::vector<plain::Fault::Kind> allowed_faults(const plain::detail::LoopTest& test);

// Run `number` of the search. It depends on nothing else.
LoopScenario schedule_loops(const plain::detail::LoopTest& test, std::uint64_t seed,
                            std::int64_t number);

}  // namespace weir
