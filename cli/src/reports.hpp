// The files that --report and --junit ask for.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "commands.hpp"
#include "kernel/child.hpp"
#include "report/page.hpp"

namespace weir::cli {

class Reports {
 public:
  // Throws UsageError if a file cannot be written or is one of `inputs`, before any work is spent.
  Reports(ReportFiles files, std::string suite, const std::vector<std::string>& inputs);

  bool wants_page() const { return files_.page.has_value(); }
  // The section is timed from when the previous one was added.
  void add(report::Section section);
  void write() const;

 private:
  ReportFiles files_;
  std::string suite_;
  std::vector<report::Section> sections_;
  std::chrono::steady_clock::time_point since_ = std::chrono::steady_clock::now();
};

// From a child process to its parent.
void send_runs(const std::vector<report::RunData>& runs, const kernel::ToParent& parent);
std::vector<report::RunData> runs_sent_by(const kernel::Child& child);

// Runs a scenario in a child process, for a page. If the run ends that process, it is shown up to
// the last thing before. Empty if it cannot be run.
std::vector<report::RunData> follow_apart(const std::function<format::Scenario()>& scenario,
                                          const run::RunOptions& options);

}  // namespace weir::cli
