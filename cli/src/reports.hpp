// The files that --report and --junit ask for.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "commands.hpp"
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

}  // namespace weir::cli
