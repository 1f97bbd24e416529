#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>

namespace weir {

namespace detail {
// Numbers that a search has chosen, and can choose again with changes.
class ChoiceSource {
 public:
  virtual ~ChoiceSource() = default;
  virtual std::uint64_t next() = 0;
};
}  // namespace detail

// Seeded randomness (SplitMix64) that, unlike <random>'s distributions, gives the same numbers with
// every standard library. C++ leaves the order of a call's arguments open: draw once a statement.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}
  explicit Random(detail::ChoiceSource& source) : source_(&source) {}

  std::uint64_t next() {
    if (source_ != nullptr) return source_->next();
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
  }

  // From 0 to `count` - 1; `count` must be above 0.
  std::size_t below(std::size_t count) { return static_cast<std::size_t>(next() % count); }

  // Both bounds are included, and `low` must not be above `high`.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    const std::uint64_t span =
        static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low) + 1;
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(low) +
                                     (span == 0 ? next() : next() % span));
  }

  bool one_in(std::size_t count) { return below(count) == 0; }

  // An element of a container that is not empty.
  template <class Container>
  auto pick(const Container& items) {
    return items[below(std::size(items))];
  }

 private:
  std::uint64_t state_ = 0;
  detail::ChoiceSource* source_ = nullptr;
};

}  // namespace weir
