#include "task/advance_tracker.hpp"

#include <algorithm>
#include <bit>
#include <string>

namespace weir::task {
namespace {

constexpr std::size_t max_levels = 4;
constexpr std::size_t word_bits = 64;

}  // namespace

AdvanceTracker::AdvanceTracker(const std::string& name, std::size_t senders,
                               state::CommittedValues& committed)
    : senders_(senders),
      words_((senders + word_bits - 1) / word_bits),
      minimum_(committed.value("advance:" + name)) {
  if (senders == 1) return;
  for (std::size_t cell = 0; cell < max_levels * (1 + words_); ++cell) {
    cells_.push_back(&committed.value("advance:" + name + ":" + std::to_string(cell)));
  }
}

std::optional<Timestamp> AdvanceTracker::reach(std::size_t sender, Timestamp time) {
  if (time <= minimum_ || sender >= senders_) return std::nullopt;
  std::vector<Level> levels = load();
  const auto place = std::ranges::lower_bound(levels, time, {}, &Level::time);
  if (place == levels.end()) {
    levels.push_back({time, std::vector<std::uint64_t>(words_)});
  } else if (place->time != time) {
    levels.insert(place, {time, place->reached});
  }

  std::optional<Timestamp> raised;
  for (Level& level : levels) {
    if (level.time > time) break;
    level.reached[sender / word_bits] |= std::uint64_t{1} << (sender % word_bits);
    std::size_t count = 0;
    for (const std::uint64_t word : level.reached)
      count += static_cast<std::size_t>(std::popcount(word));
    if (count == senders_) raised = minimum_ = level.time;
  }
  std::erase_if(levels, [&](const Level& level) { return level.time <= minimum_; });
  if (levels.size() > max_levels) levels.erase(levels.end() - 2);
  save(levels);
  return raised;
}

std::vector<AdvanceTracker::Level> AdvanceTracker::load() const {
  std::vector<Level> levels;
  for (std::size_t first = 0; first < cells_.size() && *cells_[first] >= 0; first += 1 + words_) {
    Level& level = levels.emplace_back(Level{.time = *cells_[first]});
    for (std::size_t word = 1; word <= words_; ++word) {
      level.reached.push_back(static_cast<std::uint64_t>(*cells_[first + word]));
    }
  }
  return levels;
}

void AdvanceTracker::save(const std::vector<Level>& levels) {
  auto cell = cells_.begin();
  for (const Level& level : levels) {
    **cell++ = level.time;
    for (const std::uint64_t word : level.reached) **cell++ = static_cast<std::int64_t>(word);
  }
  while (cell != cells_.end()) **cell++ = -1;
}

}  // namespace weir::task
