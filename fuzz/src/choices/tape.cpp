#include "choices/tape.hpp"

#include <array>

namespace weir::choices {

std::uint64_t boundary_number(Random& random) {
  if (random.one_in(4)) return random.below(3);
  std::uint64_t number = 1;
  if (random.one_in(2)) {
    number <<= random.one_in(2)
                   ? random.pick(std::array<std::size_t, 7>{7, 8, 15, 16, 31, 32, 63})
                   : 2 + random.below(15);
  } else {
    for (std::size_t zeros = 1 + random.below(6); zeros > 0; --zeros) number *= 10;
    if (random.one_in(3)) number *= 5;
  }
  // A range mostly starts at 0 or 1.
  return number + random.pick(std::array<std::uint64_t, 6>{0, 1, 1, 2, 2, 3}) - 2;
}

}  // namespace weir::choices
