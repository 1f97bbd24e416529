// Works out which lines of one source file have certainly not run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <string_view>
#include <vector>

#include "probes/outline.hpp"

namespace weir::probes {

struct LineRange {
  std::size_t first = 0;
  std::size_t last = 0;
};

class FileCoverage {
 public:
  // Tells apart the places into which a function was inlined.
  using Copy = std::uint64_t;
  static constexpr Copy not_inlined = 0;

  explicit FileCoverage(std::string_view source);

  // The line has an instruction that may have run.
  void may_have_run(std::size_t line, Copy copy);
  void entered_function_at(std::size_t line);
  // The line has a probe that was not hit, or an instruction straight after one.
  void missed(std::size_t line, Copy copy);

  // Only within the functions that were entered, and the lambdas that are written in those.
  std::vector<LineRange> never_reached() const;

 private:
  struct BodyRecord {
    bool entered = false;
    std::set<Copy> copies_run;
  };
  struct PassageRecord {
    bool may_have_run = false;
    std::set<Copy> copies_missed;
  };

  const Outline::Line& line_at(std::size_t number) const;
  bool is_within_entered(std::size_t body) const;
  std::vector<bool> passages_never_reached() const;

  Outline outline_;
  std::vector<BodyRecord> bodies_;
  std::vector<PassageRecord> passages_;
};

}  // namespace weir::probes
