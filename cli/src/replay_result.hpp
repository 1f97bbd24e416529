// What `replay` says of a file, wherever it ran.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "replay/scenario_run.hpp"
#include "report/explanation.hpp"

namespace weir::cli {

struct ReplayResult {
  std::string file;
  // A few words on the run, for the line of text.
  std::string how;
  // Only a simulation has one.
  std::optional<std::string> trace_hash;
  std::optional<Failure> failure;
  std::vector<std::string> warnings;
  std::int64_t dropped = 0;
  std::vector<std::string> drops;
  std::map<std::string, std::vector<SeenRecord>> outputs;
  std::vector<Explanation> explanations;
};

// The sinks' topics, and that for dead letters.
std::set<std::string> output_topics(const Layout& layout);

// Returns the exit status that the result calls for.
int print_result(const ReplayResult& result, const Scenario& scenario, bool as_json);

}  // namespace weir::cli
