// A search's result in words, and as a file.
#pragma once

#include <filesystem>
#include <string>

#include "search/explorer.hpp"

namespace weir {

// What the runs covered and, if they all passed, what they never reached.
std::string coverage_report(const SearchResult& result);

// What broke, what usually mends it, and the events that led there.
std::string failure_report(const Counterexample& counterexample, const Telling& telling);
// The same, with how it was found.
std::string failure_report(const Finding& finding);

// The file's name has a hash of its content, so that no other counterexample replaces it. Throws
// ScenarioError, which then holds the content.
std::filesystem::path save_counterexample(const Counterexample& counterexample,
                                          const std::filesystem::path& folder, std::string stem);

}  // namespace weir
