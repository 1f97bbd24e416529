#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "choices/input.hpp"
#include "guide/features.hpp"

namespace weir::guide {

// A run that has reached something new.
struct KeptRun {
  choices::Tape tape;
  // Of each record: its row, and the first record that has its key.
  std::vector<choices::Place> places;
  std::vector<std::int32_t> first_with_key;

  static auto fields(auto& self) { return std::tie(self.tape, self.places, self.first_with_key); }
};

struct Mutation {
  const KeptRun& run;
  // What the run is kept for. Changes are made at and after its record.
  const Feature& feature;
  // Made as that record was processed.
  const std::vector<Comparison>& comparisons;
  // How often this feature has been tried before.
  std::int64_t tries = 0;
  // Another run, to take records and faults from.
  const KeptRun& donor;
  std::size_t most_rows = 0;
};

// A tape that is likely to reach the feature again, and to go further from there.
choices::Tape mutate(const Mutation& mutation, Random& random);

}  // namespace weir::guide
