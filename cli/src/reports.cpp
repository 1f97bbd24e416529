#include "reports.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <filesystem>
#include <fstream>

#include "base/private_files.hpp"

namespace weir::cli {
namespace {

namespace fs = std::filesystem;

void save(std::string_view flag, const std::string& path, const std::string& text) try {
  make_private_folders(fs::path(path).parent_path());
  write_private_file(path, text);
} catch (const FileError& error) {
  throw UsageError(fmt::format("{}: {}", flag, error.what()));
}

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code error;
  if (fs::equivalent(a, b, error)) return true;
  const fs::path first = fs::weakly_canonical(fs::absolute(a, error), error);
  return !error && first == fs::weakly_canonical(fs::absolute(b, error), error);
}

// As when the flag's own argument is forgotten, and it takes the first of the scenarios.
bool holds_other_data(const std::string& path) {
  char first = '<';
  if (std::error_code ignored; fs::is_regular_file(path, ignored)) std::ifstream(path) >> first;
  return first != '<';
}

// Empties it, so that a command that is killed leaves no earlier result to pass for its own.
void claim(std::string_view flag, const std::string& path, const std::vector<std::string>& others) {
  for (const std::string& other : others) {
    if (!other.empty() && is_same_file(path, other))
      throw UsageError(fmt::format("{}: '{}' is in use by this command already", flag, path));
  }
  if (holds_other_data(path)) {
    throw UsageError(fmt::format(
        "{}: '{}' holds something that is no report, and would be lost; name another file", flag,
        path));
  }
  save(flag, path, "");
}

}  // namespace

Reports::Reports(ReportFiles files, std::string suite, const std::vector<std::string>& inputs)
    : files_(std::move(files)), suite_(std::move(suite)) {
  std::vector<std::string> used = inputs;
  if (files_.page) claim("--report", *files_.page, used);
  used.push_back(files_.page.value_or(""));
  if (files_.junit) claim("--junit", *files_.junit, used);
}

void Reports::add(report::Section section) {
  const auto now = std::chrono::steady_clock::now();
  section.seconds = std::chrono::duration<double>(now - since_).count();
  sections_.push_back(std::move(section));
  since_ = now;
}

void Reports::write() const {
  if (files_.junit) save("--junit", *files_.junit, report::junit_xml(suite_, sections_));
  if (files_.page) save("--report", *files_.page, report::page_with(sections_));
}

}  // namespace weir::cli
