#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "guide/mutation.hpp"

namespace weir::guide {

using choices::Interlude;
using choices::Numbers;
using choices::Row;
using choices::Rows;

// Makes one mutation, at and after its focus: the row of the record that reached the feature.
class Mutator {
 public:
  Mutator(const Mutation& mutation, Random& random)
      : from_(mutation),
        random_(random),
        tape_(mutation.run.tape),
        record_(mutation.feature.record == Feature::no_record
                    ? random.below(mutation.run.places.size())
                    : static_cast<std::size_t>(mutation.feature.record)),
        place_(mutation.run.places[record_]),
        rows_(tape_.inputs[place_.input]),
        focus_(place_.row) {}

  choices::Tape run();

 private:
  // How many records a mutation adds, unless it repeats some.
  static constexpr std::size_t added_rows = 96;
  static constexpr std::size_t approaches = 8;

  // In mutation.cpp.
  bool change();
  void repeat(std::size_t times);
  void look_back();
  void fan_out();
  void go_on();
  void interrupt();
  void set_interlude(Row& row);
  void scramble();
  void splice();
  void change_faults();

  // In approach.cpp.
  bool approach(const Comparison& comparison, std::size_t way);
  std::vector<std::uint64_t> closing(std::uint64_t number, const Comparison& comparison);
  void set_number(Numbers& numbers, std::size_t at, std::uint64_t to, const Comparison& comparison);
  void adjust(Row& row, const Comparison& comparison);
  void try_each_number(const Comparison& comparison);
  void shift_time(const Comparison& comparison, std::int64_t past);
  void wait(std::size_t gap, std::int64_t past);

  // In rows.cpp.
  bool deal_out();
  bool is_script() const;
  Rows history(std::size_t most) const;
  Row own_part_of(std::size_t at) const;
  Row continuation();
  Row copy_of(std::size_t at) const;
  Numbers new_key();
  void give_new_key(Rows& rows, std::uint64_t branch);
  std::uint64_t& any_of(Numbers& numbers);
  void insert_after_focus(const Rows& rows);
  void restart_with(const Rows& rows);
  void gather(std::size_t numbers_a_row);

  const Mutation& from_;
  Random& random_;
  choices::Tape tape_;
  // The record that reached the feature, and its row.
  std::size_t record_;
  choices::Place place_;
  Rows& rows_;
  std::size_t focus_;
  // Of a script's row, as its key.
  bool keeps_first_number_ = !random_.one_in(4);
};

}  // namespace weir::guide
