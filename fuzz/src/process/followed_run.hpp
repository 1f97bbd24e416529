// Runs for a page, which take place in child processes.
#pragma once

#include <functional>
#include <vector>

#include "kernel/child.hpp"
#include "report/page.hpp"

namespace weir::process {

// From a child process to its parent.
void send_runs(const std::vector<report::RunData>& runs, const kernel::ToParent& parent);
std::vector<report::RunData> runs_sent_by(const kernel::Child& child);

// Runs a scenario in a child process, for a page. If the run ends that process, it is shown up to
// the last thing before. Empty if it cannot be run.
std::vector<report::RunData> follow_apart(const std::function<format::Scenario()>& scenario,
                                          const run::RunOptions& options);

}  // namespace weir::process
