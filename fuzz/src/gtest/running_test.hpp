// What a search takes from the GoogleTest test that it runs in.
#pragma once

#include <cstdint>
#include <filesystem>
#include <source_location>
#include <string>

#include "weir/property_result.hpp"

namespace weir::gtest {

// SUITE.TEST. A test's second search has a name of its own. The seed is recorded for GoogleTest's
// reports.
std::string take_name(std::uint64_t seed);

// Where the failures of the search with that name are saved, unless `chosen` says.
std::filesystem::path folder_for(const std::string& chosen, const std::string& name,
                                 const std::source_location& where);

// Prints what the search has so far, and lets the signal that cut it short take its course.
void pass_on(int signal, const PropertyResult& result);

}  // namespace weir::gtest
