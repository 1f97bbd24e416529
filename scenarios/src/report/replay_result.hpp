// What `replay` says of a file, wherever it ran.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "report/explanation.hpp"
#include "run/scenario_run.hpp"

namespace weir::report {

struct ReplayResult {
  std::string file;
  // A few words on the run, for the line of text.
  std::string how;
  // Only a simulation has one.
  std::optional<std::string> trace_hash;
  std::optional<checkers::Failure> failure;
  std::vector<std::string> warnings;
  std::int64_t dropped = 0;
  std::vector<std::string> drops;
  std::map<std::string, std::vector<cluster::SeenRecord>> outputs;
  std::vector<Explanation> explanations;
};

}  // namespace weir::report
