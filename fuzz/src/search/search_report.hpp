// A search's result in words, and as a file.
#pragma once

#include <filesystem>
#include <string>

#include "search/explorer.hpp"

namespace weir::searching {

// What the runs covered and, if they all passed, what they never reached.
std::string coverage_report(const SearchResult& result);

// What broke, what usually mends it, and the events that led there.
std::string failure_report(const shrink::Counterexample& counterexample,
                           const process::Telling& telling);
// The same, with how it was found.
std::string failure_report(const Finding& finding);

// The file's name has a hash of its content, so that no other counterexample replaces it. Throws
// ScenarioError, which then holds the content.
std::filesystem::path save_counterexample(const shrink::Counterexample& counterexample,
                                          const std::filesystem::path& folder, std::string stem);

// Names the file by the property and the text.
std::filesystem::path save_failure(const run::Failure& failure, const std::string& text,
                                   const std::filesystem::path& folder, std::string stem);

// Indented, and without the middle if there are more than `most`. The end matters most.
std::string listed(const std::vector<std::string>& lines, std::size_t most);

}  // namespace weir::searching
