// The mutations that try to make a comparison equal, or to take it past that.
#include <algorithm>
#include <array>

#include "guide/mutator.hpp"

namespace weir::guide {
namespace {

std::size_t size_of(std::int64_t gap) {
  return gap < 0 ? 0 - static_cast<std::size_t>(gap) : static_cast<std::size_t>(gap);
}

}  // namespace

// Either side of a comparison may be a field, a sum, a count, an event time or the wall clock.
bool Mutator::approach(const Comparison& comparison, std::size_t way) {
  const auto past = static_cast<std::int64_t>(random_.below(2));
  switch (way) {
    case 0:
    case 5:
      try_each_number(comparison);
      return false;
    case 1:
      if (size_of(comparison.gap) > from_.most_rows) break;
      repeat(size_of(comparison.gap) + 2);
      return false;
    case 3:
      wait(size_of(comparison.gap), past);
      return true;
    case 4:
      if (is_script()) break;
      shift_time(comparison, past);
      return true;
    case 6:
      repeat(std::size_t{2} << random_.below(9));
      return false;
    case 7:
      fan_out();
      return false;
    default:
      break;
  }
  adjust(focus_ > 0 && is_script() && random_.one_in(4) ? rows_.front() : rows_[focus_],
         comparison);
  go_on();
  return true;
}

// The changes to a tape's number that may close the gap. A generator adds its number to the least
// value of its range, so to add the gap to the number adds it to the value.
std::vector<std::uint64_t> Mutator::closing(std::uint64_t number, const Comparison& comparison) {
  const std::uint64_t scale = from_.tries > 3 && !comparison.is_text
                                  ? random_.pick(std::array<std::uint64_t, 4>{1, 1, 100, 1000})
                                  : 1;
  const auto gap = static_cast<std::uint64_t>(comparison.gap) * scale;
  const auto right = static_cast<std::uint64_t>(comparison.right) * scale;
  const std::uint64_t further = comparison.gap < 0 ? ~0ULL : 1;
  if (comparison.is_constant) return {number + gap, right, right - 1, number + gap + further};
  return {number + gap, number - gap, right, number + gap + further};
}

// The first number of a key or value is RapidCheck's size, and 0 gives the generator's full
// range.
void Mutator::set_number(Numbers& numbers, std::size_t at, std::uint64_t to,
                         const Comparison& comparison) {
  numbers[at] = to;
  if (!is_script() && static_cast<std::uint64_t>(comparison.right) - to <= 1) numbers.front() = 0;
}

void Mutator::adjust(Row& row, const Comparison& comparison) {
  const Numbers old_key = row.key;
  const std::size_t first = is_script() ? 0 : 1;
  Numbers& numbers = row.key.size() > first && random_.one_in(5) ? row.key : row.value;
  if (numbers.size() <= first) return;
  const std::size_t at = first + random_.below(numbers.size() - first);
  const std::vector<std::uint64_t> ways = closing(numbers[at], comparison);
  set_number(numbers, at, random_.one_in(2) ? ways.front() : random_.pick(ways), comparison);
  if (row.key == old_key) return;
  for (Row& other : rows_) {
    if (other.key == old_key) other.key = row.key;
  }
}

// One run tries them all, each on a copy of the record.
void Mutator::try_each_number(const Comparison& comparison) {
  struct Change {
    Numbers Row::* part;
    std::size_t at;
    std::uint64_t to;
  };
  const Row original = copy_of(focus_);
  std::vector<Change> changes;
  for (const auto part : {&Row::value, &Row::key}) {
    for (std::size_t at = is_script() ? 0 : 1; at < (original.*part).size(); ++at) {
      for (const std::uint64_t to : closing((original.*part)[at], comparison))
        changes.push_back({part, at, to});
    }
  }
  for (; changes.size() > added_rows; changes.pop_back())
    changes[random_.below(changes.size())] = changes.back();
  Rows copies;
  for (const auto& [part, at, to] : changes)
    set_number(copies.emplace_back(original).*part, at, to, comparison);
  if (is_script()) return restart_with(copies);
  insert_after_focus(copies);
}

void Mutator::shift_time(const Comparison& comparison, std::int64_t past) {
  const auto by = static_cast<std::int64_t>(std::min(size_of(comparison.gap), 1UL << 40)) + past;
  const bool later = comparison.is_constant ? comparison.gap > 0 : !random_.one_in(3);
  rows_[focus_].step = rows_[focus_].step.value_or(0) + (later ? by : -by);
}

// The comparison may be of milliseconds, seconds or hours.
void Mutator::wait(std::size_t gap, std::int64_t past) {
  const std::int64_t unit =
      gap > 100'000 ? 1 : random_.pick(std::array{1, 1, 1000, 60'000, 3'600'000});
  const auto by = (static_cast<std::int64_t>(std::min(gap, 1UL << 32)) + past) * unit;
  // The record comes again, if it is the first, since a wait follows a record.
  if (focus_ == 0) {
    insert_after_focus({copy_of(focus_)});
    ++focus_;
  }
  rows_[focus_ - 1].then = {Interlude::Kind::wait, by};
  go_on();
}

}  // namespace weir::guide
