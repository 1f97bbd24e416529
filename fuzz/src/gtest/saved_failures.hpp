#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "search/explorer.hpp"

namespace weir::gtest {

// Sorted. None if there is no such folder.
std::vector<std::filesystem::path> saved_in(const std::filesystem::path& folder);

// The file's steps, under what the test says today: a fix may be a setting or a waiver. Only what
// the search chose comes from the file. Throws Error if it no longer fits the topology.
format::Scenario load_saved(const std::filesystem::path& file, const searching::Search& search);

struct Relapse {
  shrink::Counterexample counterexample;
  process::Telling telling;
};

// Nothing if it passes. Steps that no longer make sense are left out.
std::optional<Relapse> run_saved(const format::Scenario& scenario, const process::Stage& stage);

}  // namespace weir::gtest
