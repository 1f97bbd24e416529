#pragma once

#include "report/replay_result.hpp"

namespace weir::cli {

// One object on one line. Messages and file names need not be UTF-8, so bad bytes are replaced.
void print_json(const nlohmann::json& object);

// Returns the exit status that the result calls for.
int print_result(const report::ReplayResult& result, const format::Scenario& scenario,
                 bool as_json);

}  // namespace weir::cli
