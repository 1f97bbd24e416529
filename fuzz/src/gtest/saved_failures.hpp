#pragma once

#include <filesystem>
#include <optional>

#include "search/explorer.hpp"
#include "weir/property_result.hpp"

namespace weir::gtest {

// Runs the scenarios in `folder`, if it exists, and returns the first that still fails. Steps that
// no longer make sense are left out. Throws Error for a file that no longer fits the test.
std::optional<PropertyResult> rerun_saved(const std::filesystem::path& folder,
                                          const searching::Search& search);

}  // namespace weir::gtest
