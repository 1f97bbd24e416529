#pragma once

#include "report/replay_result.hpp"

namespace weir::cli {

// Returns the exit status that the result calls for.
int print_result(const report::ReplayResult& result, const format::Scenario& scenario,
                 bool as_json);

}  // namespace weir::cli
