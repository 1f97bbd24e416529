// What a run has reached, in terms that two runs can be compared by.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "base/hash.hpp"

namespace weir::guide {

template <class... Parts>
std::uint64_t id_of(const Parts&... parts) {
  StableHash hash;
  (hash.add(static_cast<std::uint64_t>(parts)), ...);
  return hash.value();
}

// Two values that the user's code compared, and found unequal.
struct Comparison {
  // What the left one lacks to be the right one.
  std::int64_t gap = 0;
  std::int64_t right = 0;
  // Otherwise either side may be the one that the input decides.
  bool is_constant = false;
  bool is_text = false;
};

struct Feature {
  enum class Kind : std::uint8_t {
    // Faults in combination, and what tasks and operators went through.
    engine,
    // The shape of one field of a store's value or of an output.
    data,
    // The outline of a whole value, or a row's step from one outline to another.
    state,
    // An outline, or a reading of the clock, at a rare moment of the cluster. Its faults must stay.
    moment,
    // A branch of the user's, or the outcome of a comparison.
    code,
    // A comparison that was not equal. Of two with the same id, the nearer counts.
    near_miss,
  };
  static constexpr std::int32_t no_record = -1;

  Kind kind = Kind::engine;
  // Features of one site are alternatives, such as the values of one field.
  std::uint64_t site = 0;
  std::uint64_t id = 0;
  // The input that was being processed, and how many before it have the same key.
  std::int32_t record = no_record;
  std::int32_t depth = 0;
  // For a near miss.
  std::uint64_t distance = 0;
  Comparison comparison;
  // It has had another distance too, so the run has a say in it.
  bool varies = false;

  bool beats(const Feature& other) const {
    return std::tuple(distance, record == no_record, depth, record) <
           std::tuple(other.distance, other.record == no_record, other.depth, other.record);
  }
};

constexpr std::uint64_t clock_site = 1;

inline std::uint64_t near_miss_at(std::uint64_t site) { return id_of(site, '~'); }
// The id of the feature that ends the near misses of a site.
inline std::uint64_t equal_at(std::uint64_t site) { return id_of(site, '='); }

}  // namespace weir::guide
