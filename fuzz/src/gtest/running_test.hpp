// What a search takes from the GoogleTest test that it runs in, and from the environment.
#pragma once

#include <cstdint>
#include <filesystem>
#include <source_location>
#include <string>

#include "search/jobs.hpp"
#include "weir/property_result.hpp"

namespace weir::gtest {

// Nothing if the variable is not set, or empty.
std::optional<std::string> from_environment(const char* name);
// These read WEIR_RUNS, WEIR_TIME_BUDGET and WEIR_JOBS, and WEIR_SEED. A wrong value throws Error.
searching::Effort effort_asked_for(std::int64_t own_runs);
std::uint64_t seed_asked_for(std::uint64_t own_seed);

// SUITE.TEST. A test's second search has a name of its own. The seed is recorded for GoogleTest's
// reports.
std::string take_name(std::uint64_t seed);

// Where the failures of the search with that name are saved, unless `chosen` says.
std::filesystem::path folder_for(const std::string& chosen, const std::string& name,
                                 const std::source_location& where);

// Prints what the search has so far, and lets the signal that cut it short take its course.
void pass_on(int signal, const PropertyResult& result);

}  // namespace weir::gtest
