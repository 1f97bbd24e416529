// The random numbers behind one run, sorted by what they decide. A search changes these and not the
// records or faults themselves, so that whatever it makes is something that the generators can
// make.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "weir/random.hpp"

namespace weir::choices {

using Numbers = std::vector<std::uint64_t>;

constexpr std::int64_t most_skew_millis = 20'000;

// What happens right after a record, besides the faults of its slice.
struct Interlude {
  enum class Kind : std::uint8_t {
    none,
    settle,
    // Any one of the run's faults.
    fault,
    // These three are for the instance that has processed the record.
    restart,
    move_task,
    set_clock_off,
    wait,
    upgrade,
  };

  Kind kind = Kind::none;
  // How long the wait is, or how far the clock is off. With 0, the run draws it.
  std::int64_t millis = 0;
  int times = 1;
  Numbers numbers;

  static auto fields(auto& self) {
    return std::tie(self.kind, self.millis, self.times, self.numbers);
  }
};

// One record. A script's has only `value`, with all that the script drew since its last record.
struct Row {
  // Which of the test's events() it is from.
  std::size_t source = 0;
  Numbers key;
  Numbers value;
  // How far its time is ahead of the latest so far.
  std::optional<std::int64_t> step;
  // If a step is still to be drawn: it follows at once, unless its topic has a spacing.
  bool is_prompt = false;
  // Whether it is a duplicate, a tombstone and so on.
  Numbers oddities;
  Interlude then;

  static auto fields(auto& self) {
    return std::tie(self.source, self.key, self.value, self.step, self.is_prompt, self.oddities,
                    self.then);
  }
};
using Rows = std::vector<Row>;

// Records that are produced together, with the faults before and after them.
struct Slice {
  Numbers flow;
  std::vector<Numbers> faults;

  static auto fields(auto& self) { return std::tie(self.flow, self.faults); }
};

// A run draws whatever is empty or too short, and writes that down here.
struct Tape {
  std::uint64_t seed = 0;
  // If not 0, one topic gets this many records, unless the test bounds it.
  std::int64_t long_run = 0;

  Numbers input_style;
  // The rows of all events(), and then those of each script.
  std::vector<Rows> inputs;
  // Rows or numbers may have been copied.
  bool is_mutated = false;
  // A script has been given more rows, so it should draw a count that takes them in.
  bool stretches_scripts = false;

  Numbers cluster;
  bool fewest_partitions = false;
  std::optional<bool> starts_with_previous;

  Numbers fault_style;
  std::vector<Slice> slices;

  static auto fields(auto& self) {
    return std::tie(self.seed, self.long_run, self.input_style, self.inputs, self.is_mutated,
                    self.stretches_scripts, self.cluster, self.fewest_partitions,
                    self.starts_with_previous, self.fault_style, self.slices);
  }
};

constexpr std::size_t events_input = 0;

// Each has numbers of its own, so that a change to one leaves the others as they were.
enum class Section : std::uint8_t { input, cluster, faults };
inline Random fresh_numbers(const Tape& tape, Section section) {
  return Random(Random(tape.seed).next() + static_cast<std::uint64_t>(section));
}

// Gives the numbers that are there, and then adds fresh ones.
class Reader final : public detail::ChoiceSource {
 public:
  Reader(Numbers& numbers, Random& fresh) : numbers_(&numbers), fresh_(&fresh) {}

  std::uint64_t next() override {
    if (position_ == numbers_->size()) numbers_->push_back(fresh_->next());
    return (*numbers_)[position_++];
  }

  // A mutation deals out and copies all the numbers that are there, so unread ones would multiply.
  void drop_unread() { numbers_->resize(position_); }

 private:
  Numbers* numbers_;
  Random* fresh_;
  std::size_t position_ = 0;
};

// A generator adds its number to the least value of its range. So this gives that least value, or
// one at or beside a power of two or a round amount.
std::uint64_t boundary_number(Random& random);

}  // namespace weir::choices
