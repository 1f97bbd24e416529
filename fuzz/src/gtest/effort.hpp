// What the environment says about property tests. A wrong value throws Error.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "search/jobs.hpp"

namespace weir::gtest {

// Nothing if it is not set, or empty.
std::optional<std::string> from_environment(const char* name);

// WEIR_RUNS, WEIR_TIME_BUDGET and WEIR_JOBS.
searching::Effort effort_asked_for(std::int64_t own_runs);
// WEIR_SEED.
std::uint64_t seed_asked_for(std::uint64_t own_seed);

}  // namespace weir::gtest
