// A search's result in words, and as a file.
#pragma once

#include <filesystem>
#include <string>

#include "report/page.hpp"
#include "search/explorer.hpp"

namespace weir::searching {

// How often the runs got to each thing that matters for their workload.
std::vector<std::pair<std::string, std::int64_t>> reached_in(const SearchResult& result);
// What the runs covered and, if they all passed, what they never reached.
std::string coverage_report(const SearchResult& result);

// What broke, what usually fixes it, the events that led there, and how it was found.
std::string failure_report(const Finding& finding);
std::string headline_of(const checkers::Failure& failure);
// A sentence for each setting that the failure needs.
std::vector<std::string> settings_in_words(const Finding& finding);
// For a search whose invariant was never checked.
checkers::Failure skipped_invariant(const SearchResult& result);

// The report, as a page's section with no run yet. `first_remark` says how to see it again.
report::Section failure_section(const Finding& finding, std::string first_remark);
// The counterexample's run, for that section.
std::vector<report::RunData> followed(const Finding& finding,
                                      const process::TrialSettings& settings);

// The file's name has a hash of its content, so that no other counterexample replaces it. Throws
// ScenarioError, which then holds the content.
std::filesystem::path save_counterexample(const shrink::Counterexample& counterexample,
                                          const std::filesystem::path& folder, std::string stem);

}  // namespace weir::searching
