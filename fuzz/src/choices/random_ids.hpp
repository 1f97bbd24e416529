// A generator can make one UUID twice, but never would, and tests rely on that. So a search that
// copies and simplifies numbers must keep such ids apart.
#pragma once

#include <cstdint>
#include <set>

#include "choices/input.hpp"

namespace weir::choices {

class RandomIds {
 public:
  // Draws a few inputs. A field is an id if its values are long, and no two inputs share one.
  explicit RandomIds(const Generator& generator);

  // Changes the tape, and `input` with it, until no row draws an id that an earlier record has.
  void make_unique(Tape& tape, Input& input) const;
  // How many of the records have an id that an earlier one has.
  std::size_t repeats_in(const std::vector<InputRecord>& records) const;

 private:
  struct Words;
  std::vector<Words> words_in(const std::vector<InputRecord>& records) const;

  const Generator& generator_;
  std::set<std::uint64_t> fields_;
};

}  // namespace weir::choices
