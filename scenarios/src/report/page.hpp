// The page that --report writes, and the XML of --junit.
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
  // passed, failed, unchecked, error or interrupted.
  std::string status;
  std::optional<checkers::Failure> failure;
  std::vector<std::string> remarks;
};

// A run as the page's scripts read it.
struct RunData {
  // Empty unless the run has several.
  std::string application;
  std::string json;
};

struct Section {
  Heading heading;
  // Each is an entry in the page's list of runs. With none, the heading alone is one.
  std::vector<RunData> runs;
  double seconds = 0;
};

std::string run_data(const Paths& paths, const std::optional<checkers::Failure>& failure);
// A JSON string that cannot end a <script> element, whatever bytes `text` has.
std::string script_string(std::string_view text);
std::string page_with(std::span<const Section> sections);
std::string junit_xml(const std::string& suite, std::span<const Section> cases);

}  // namespace weir::report
