// The page that --report writes.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "run/scenario_run.hpp"

namespace weir::report {

class Paths;

// What a page says of a run in words.
struct Heading {
  std::string title;
  // passed, failed, error or interrupted.
  std::string status;
  std::optional<run::Failure> failure;
  std::vector<std::string> remarks;
};

// One entry in the page's list of runs.
struct Section {
  Heading heading;
  // From run_data(), or empty if there is no run to show.
  std::string run;
};

std::string run_data(const Paths& paths, const std::optional<run::Failure>& failure);
// A JSON string that cannot end a <script> element, whatever bytes `text` has.
std::string script_string(std::string_view text);
std::string page_with(std::span<const Section> sections);

}  // namespace weir::report
