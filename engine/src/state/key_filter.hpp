#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "weir/types.hpp"

namespace weir::state {

// A Bloom filter that grows, by two to eight bytes a key. At 3 MiB it is saturated, and says
// "maybe" for every key. Its answers are the same in every process.
class KeyFilter {
 public:
  void add(BytesView key);
  bool may_contain(BytesView key) const;
  // For a set whose keys are not known.
  void saturate();
  bool empty() const { return !saturated_ && layers_.empty(); }
  std::size_t bytes() const;

 private:
  bool has(std::uint64_t hash) const;

  // Each is four times the one before, and only the last is added to.
  std::vector<std::vector<std::uint64_t>> layers_;
  std::size_t room_ = 0;
  bool saturated_ = false;
};

}  // namespace weir::state
