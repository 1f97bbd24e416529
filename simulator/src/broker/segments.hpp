#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <ranges>
#include <utility>
#include <vector>

namespace weir::broker {

// A list that only grows, and whose items never move, not even with the list. A deque would keep
// three log entries to a block, so that a reader of a long log would miss the cache at every third.
template <class T>
class Segments {
 public:
  Segments() = default;
  Segments(Segments&& other) noexcept { *this = std::move(other); }
  Segments& operator=(Segments&& other) noexcept {
    segments_ = std::exchange(other.segments_, {});
    size_ = std::exchange(other.size_, 0);
    return *this;
  }

  std::size_t size() const { return size_; }
  auto items() const { return segments_ | std::views::join; }

  T& operator[](std::size_t index) {
    const auto [segment, place] = locate(index);
    return segments_[segment][place];
  }
  const T& operator[](std::size_t index) const {
    const auto [segment, place] = locate(index);
    return segments_[segment][place];
  }

  void push_back(T item) {
    if (locate(size_).first == segments_.size())
      segments_.emplace_back().reserve(std::min(size_ + smallest, largest));
    segments_.back().push_back(std::move(item));
    ++size_;
  }

 private:
  // Most logs are short, so segments start small, and double up to the largest.
  static constexpr std::size_t smallest = 4;
  static constexpr std::size_t largest = 512;

  static std::pair<std::size_t, std::size_t> locate(std::size_t index) {
    constexpr auto doublings = static_cast<std::size_t>(std::countr_zero(largest / smallest));
    const std::size_t shifted = index + smallest;
    if (shifted >= largest) return {doublings + (shifted / largest) - 1, shifted % largest};
    const auto segment = static_cast<std::size_t>(std::bit_width(shifted / smallest)) - 1;
    return {segment, shifted - (smallest << segment)};
  }

  std::vector<std::vector<T>> segments_;
  std::size_t size_ = 0;
};

}  // namespace weir::broker
