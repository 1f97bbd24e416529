#include "probes/file_coverage.hpp"

#include <algorithm>

namespace weir::probes {

FileCoverage::FileCoverage(std::string_view source)
    : outline_(outline_of(source)),
      bodies_(outline_.bodies.size()),
      passages_(outline_.passages.size()) {}

void FileCoverage::may_have_run(std::size_t line, Copy copy) {
  for (const std::size_t passage : line_at(line).passages) {
    const std::size_t body = outline_.passages[passage].body;
    if (body == line_at(line).body) bodies_[body].copies_run.insert(copy);
    for (std::optional at = passage; at; at = outline_.passages[*at].after)
      passages_[*at].may_have_run = true;
  }
}

void FileCoverage::entered_function_at(std::size_t line) {
  if (const std::optional<std::size_t> body = line_at(line).body) bodies_[*body].entered = true;
}

void FileCoverage::missed(std::size_t line, Copy copy) {
  for (const std::size_t passage : line_at(line).passages)
    passages_[passage].copies_missed.insert(copy);
}

std::vector<LineRange> FileCoverage::never_reached() const {
  const std::vector<bool> unreached = passages_never_reached();
  const auto is_named = [&](std::size_t passage) {
    return unreached[passage] && !outline_.passages[passage].fails_test;
  };
  std::vector<LineRange> ranges;
  bool in_range = false;
  for (std::size_t number = 1; number < outline_.lines.size(); ++number) {
    const std::vector<std::size_t>& passages = outline_.lines[number].passages;
    if (passages.empty()) continue;
    const bool named = std::ranges::all_of(passages, is_named);
    if (named && !in_range) ranges.push_back({.first = number});
    if (named) ranges.back().last = number;
    in_range = named;
  }
  return ranges;
}

// The file may have been cut short since it was compiled. Line 0 is empty.
const Outline::Line& FileCoverage::line_at(std::size_t number) const {
  return outline_.lines[number < outline_.lines.size() ? number : 0];
}

bool FileCoverage::is_within_entered(std::size_t body) const {
  for (std::optional at = body; at; at = outline_.bodies[*at].written_in) {
    if (bodies_[*at].entered) return true;
  }
  return false;
}

std::vector<bool> FileCoverage::passages_never_reached() const {
  std::vector<bool> unreached(passages_.size());
  for (std::size_t index = 0; index < passages_.size(); ++index) {
    const Outline::Passage& passage = outline_.passages[index];
    const PassageRecord& record = passages_[index];
    if (record.may_have_run || !is_within_entered(passage.body)) continue;
    // In a copy where the passage has no probe, it may have run without leaving an instruction.
    std::set<Copy> copies_run = bodies_[passage.body].copies_run;
    // g++ leaves some of an inlined copy's instructions unmarked.
    if (copies_run.size() > 1) copies_run.erase(not_inlined);
    const bool missed_everywhere =
        !record.copies_missed.empty() && std::ranges::includes(record.copies_missed, copies_run);
    unreached[index] = (passage.has_statement && missed_everywhere) ||
                       (passage.after && unreached[*passage.after]);
  }
  return unreached;
}

}  // namespace weir::probes
