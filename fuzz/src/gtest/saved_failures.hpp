#pragma once

#include <filesystem>
#include <optional>

#include "search/explorer.hpp"
#include "weir/property_result.hpp"

namespace weir::gtest {

// For a finding that is saved in `file`. Writes its page beside that. `where_saved` ends the report.
PropertyResult reported(const searching::Finding& finding, const searching::Search& search,
                        const std::filesystem::path& file, const std::string& where_saved);

// Runs the scenarios in `folder`, if it exists, and returns the first that still fails. Steps that
// no longer make sense are left out. Throws Error for a file that no longer fits the test.
std::optional<PropertyResult> rerun_saved(const std::filesystem::path& folder,
                                          const searching::Search& search);

}  // namespace weir::gtest
