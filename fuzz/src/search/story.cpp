#include "search/story.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace weir::searching {
namespace {

using Lines = std::vector<std::string>;

constexpr std::size_t longest_cycle = 4;
// Fewer than these are quicker to read than to unfold.
constexpr std::size_t fewest_rounds = 7;

std::string without_numbers(std::string line) {
  std::erase_if(line, [](unsigned char c) { return absl::ascii_isdigit(c) || c == '-'; });
  return line;
}

// How often the first `period` lines come in a row.
std::size_t rounds_of(std::span<const std::string> lines, std::size_t period) {
  std::size_t end = period;
  while (end < lines.size() && lines[end] == lines[end - period]) ++end;
  return end / period;
}

Lines with_equal_lines_folded(std::span<const std::string> rest) {
  Lines lines;
  while (!rest.empty()) {
    const std::size_t times = rounds_of(rest, 1);
    lines.push_back(times == 1 ? rest.front() : fmt::format("{} ({} times)", rest.front(), times));
    rest = rest.subspan(times);
  }
  return lines;
}

// Keeps the first two rounds and the last.
Lines with_cycles_folded(const Lines& all) {
  Lines outlines(all.size());
  std::ranges::transform(all, outlines.begin(), without_numbers);
  Lines lines;
  for (std::span rest(all); !rest.empty();) {
    const std::span outline = std::span<const std::string>(outlines).last(rest.size());
    std::size_t period = 1;
    while (period <= longest_cycle && rounds_of(outline, period) < fewest_rounds) ++period;
    if (period > longest_cycle) {
      lines.push_back(rest.front());
      rest = rest.subspan(1);
      continue;
    }
    const std::size_t rounds = rounds_of(outline, period);
    std::ranges::copy(rest.first(2 * period), std::back_inserter(lines));
    lines.push_back(fmt::format("... and so on, {} more times, up to:", rounds - 3));
    std::ranges::copy(rest.subspan((rounds - 1) * period, period), std::back_inserter(lines));
    rest = rest.subspan(rounds * period);
  }
  return lines;
}

}  // namespace

std::string folded(const Lines& all, std::size_t most) {
  const Lines lines = with_cycles_folded(with_equal_lines_folded(all));
  const std::size_t head = most / 3;
  std::string text;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (i == head && lines.size() > most + 1) {
      text += fmt::format("  ... {} more ...\n", lines.size() - most);
      i += lines.size() - most;
    }
    text += fmt::format("  {}\n", lines[i]);
  }
  return text;
}

}  // namespace weir::searching
