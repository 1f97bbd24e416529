#include "expect/matching.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <set>
#include <utility>

namespace weir::expect {
namespace {

using Indexes = std::vector<std::size_t>;
constexpr std::size_t none = std::numeric_limits<std::size_t>::max();
constexpr std::size_t field_count = std::tuple_size_v<FieldIds>;

// Equal expected rows are one pattern. An actual row then fits at most one pattern for each choice
// of open fields, so the graph between them stays as small as the input.
struct Patterns {
  // For each pattern, its expected rows.
  std::vector<Indexes> rows;
  // For each expected row, its pattern.
  Indexes of_expected;
  // For each actual row, the patterns that it fits.
  std::vector<Indexes> of_actual;
};

Patterns find_patterns(std::span<const FieldIds> expected, std::span<const FieldIds> actual) {
  Patterns patterns;
  std::map<FieldIds, std::size_t> numbers;
  std::set<std::array<bool, field_count>> shapes;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const auto [entry, is_new] = numbers.try_emplace(expected[i], numbers.size());
    if (is_new) patterns.rows.emplace_back();
    patterns.rows[entry->second].push_back(i);
    patterns.of_expected.push_back(entry->second);

    std::array<bool, field_count> open{};
    std::ranges::transform(expected[i], open.begin(),
                           [](auto field) { return field == any_field; });
    shapes.insert(open);
  }
  for (const FieldIds& row : actual) {
    Indexes& fitting = patterns.of_actual.emplace_back();
    for (const auto& open : shapes) {
      FieldIds pattern = row;
      for (std::size_t field = 0; field < field_count; ++field) {
        if (open.at(field)) pattern.at(field) = any_field;
      }
      if (const auto found = numbers.find(pattern); found != numbers.end()) {
        fitting.push_back(found->second);
      }
    }
  }
  return patterns;
}

// Maximum bipartite matching by augmenting paths. The searches of one round share what they have
// visited (as in Pothen and Fan's algorithm), so a round is linear.
class Matcher {
 public:
  explicit Matcher(Patterns patterns)
      : patterns_(std::move(patterns)),
        states_(patterns_.rows.size()),
        partner_(patterns_.of_expected.size(), none) {}

  Unpaired run() {
    Unpaired left{.actual = Indexes(patterns_.of_actual.size())};
    std::iota(left.actual.begin(), left.actual.end(), 0);
    for (bool progress = true; progress;) {
      for (State& state : states_) state.visited = 0;
      Indexes waiting;
      for (const std::size_t row : left.actual) {
        if (!place(row)) waiting.push_back(row);
      }
      progress = waiting.size() < left.actual.size();
      left.actual = std::move(waiting);
    }
    for (std::size_t row = 0; row < partner_.size(); ++row) {
      if (partner_[row] == none) left.expected.push_back(row);
    }
    return left;
  }

 private:
  // Each count is of a prefix of the pattern's expected rows.
  struct State {
    std::size_t paired = 0;
    std::size_t visited = 0;
    bool on_path = false;
  };

  State& state_of(std::size_t expected) { return states_[patterns_.of_expected[expected]]; }

  // Takes an expected row that `actual` fits and that `count` has not reached.
  std::size_t take(std::size_t actual, std::size_t State::* count) {
    for (const std::size_t pattern : patterns_.of_actual[actual]) {
      State& state = states_[pattern];
      const Indexes& rows = patterns_.rows[pattern];
      if (!state.on_path && state.*count < rows.size()) return rows[(state.*count)++];
    }
    return none;
  }

  // Pairs `actual`, moving others along if it must. A path can be as long as the input: no
  // recursion.
  bool place(std::size_t actual) {
    Indexes path;
    while (true) {
      const std::size_t seeker = path.empty() ? actual : partner_[path.back()];
      if (const std::size_t free = take(seeker, &State::paired); free != none) {
        path.push_back(free);
        break;
      }
      if (const std::size_t held = take(seeker, &State::visited); held != none) {
        path.push_back(held);
        state_of(held).on_path = true;
      } else if (path.empty()) {
        return false;
      } else {
        state_of(path.back()).on_path = false;
        path.pop_back();
      }
    }
    for (const std::size_t expected : path) {
      state_of(expected).on_path = false;
      std::swap(actual, partner_[expected]);
    }
    return true;
  }

  Patterns patterns_;
  std::vector<State> states_;
  // For each expected row, its actual row.
  Indexes partner_;
};

// The actual rows of one key.
struct Queue {
  Indexes rows;
  std::size_t taken = 0;

  std::optional<std::size_t> head() const {
    return taken < rows.size() ? std::optional(rows[taken]) : std::nullopt;
  }
};

std::vector<Queue> queues_by_key(std::span<const FieldIds> actual) {
  std::vector<Queue> queues;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::size_t> numbers;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const auto [entry, is_new] = numbers.try_emplace({actual[i][0], actual[i][1]}, queues.size());
    if (is_new) queues.emplace_back();
    queues[entry->second].rows.push_back(i);
  }
  return queues;
}

// For each pattern, the queues with a row that fits it.
std::vector<std::vector<Queue*>> candidate_queues(const Patterns& patterns,
                                                  std::vector<Queue>& queues) {
  std::vector<std::vector<Queue*>> candidates(patterns.rows.size());
  for (Queue& queue : queues) {
    for (const std::size_t row : queue.rows) {
      for (const std::size_t pattern : patterns.of_actual[row]) {
        std::vector<Queue*>& list = candidates[pattern];
        if (list.empty() || list.back() != &queue) list.push_back(&queue);
      }
    }
  }
  return candidates;
}

}  // namespace

bool fits(const FieldIds& expected, const FieldIds& actual) {
  return std::ranges::equal(expected, actual, [](std::uint32_t wanted, std::uint32_t found) {
    return wanted == any_field || wanted == found;
  });
}

Unpaired pair_in_any_order(std::span<const FieldIds> expected, std::span<const FieldIds> actual) {
  return Matcher(find_patterns(expected, actual)).run();
}

// Each expected row takes the head of a queue. One that gives its key has one queue to look at; for
// the others the problem is NP-hard, so the search backtracks, within a budget.
std::optional<OrderViolation> pair_in_key_order(std::span<const FieldIds> expected,
                                                std::span<const FieldIds> actual) {
  std::vector<Queue> queues = queues_by_key(actual);
  if (queues.size() == actual.size()) return std::nullopt;
  const Patterns patterns = find_patterns(expected, actual);
  const auto candidates = candidate_queues(patterns, queues);

  std::optional<OrderViolation> furthest;
  // For each expected row so far, its place in its list of candidates.
  Indexes choices;
  std::size_t choice = 0;
  for (std::size_t budget = 100'000'000; choices.size() < expected.size(); --budget) {
    const std::size_t row = choices.size();
    if (budget == 0) return OrderViolation{.expected = row, .undecided = true};
    const std::vector<Queue*>& options = candidates[patterns.of_expected[row]];
    if (choice < options.size()) {
      const std::optional<std::size_t> head = options[choice]->head();
      if (head && fits(expected[row], actual[*head])) {
        ++options[choice]->taken;
        choices.push_back(std::exchange(choice, 0));
      } else {
        ++choice;
      }
      continue;
    }
    if (!furthest || row > furthest->expected) {
      furthest = {.expected = row,
                  .actual = options.size() == 1 ? options[0]->head() : std::nullopt};
    }
    if (choices.empty()) return furthest;
    --candidates[patterns.of_expected[row - 1]][choices.back()]->taken;
    choice = choices.back() + 1;
    choices.pop_back();
  }
  return std::nullopt;
}

}  // namespace weir::expect
