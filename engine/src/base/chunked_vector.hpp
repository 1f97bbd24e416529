#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <ranges>
#include <utility>
#include <vector>

namespace weir::inline base {

// A list whose items never move, not even with the list. For one that is long and short in turn, a
// vector would keep its largest size, or leave holes in the heap. A deque's blocks are so small
// that a reader would miss the cache every few items.
template <class T>
class ChunkedVector {
 public:
  ChunkedVector() = default;
  ChunkedVector(ChunkedVector&& other) noexcept { *this = std::move(other); }
  ChunkedVector& operator=(ChunkedVector&& other) noexcept {
    chunks_ = std::exchange(other.chunks_, {});
    size_ = std::exchange(other.size_, 0);
    return *this;
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](std::size_t index) {
    const auto [chunk, place] = locate(index);
    return chunks_[chunk][place];
  }
  const T& operator[](std::size_t index) const {
    const auto [chunk, place] = locate(index);
    return chunks_[chunk][place];
  }
  auto items() const { return chunks_ | std::views::join; }

  T& push_back(T item) {
    const std::size_t chunk = locate(size_).first;
    if (chunk == chunks_.size())
      chunks_.emplace_back().reserve(std::min(size_ + smallest, largest));
    T& added = chunks_[chunk].emplace_back(std::move(item));
    ++size_;
    return added;
  }

  // It keeps the memory of the small chunks.
  void clear() {
    if (chunks_.size() > small_chunks) chunks_.resize(small_chunks);
    for (auto chunk = chunks_.begin(); chunk != chunks_.end() && !chunk->empty(); ++chunk)
      chunk->clear();
    size_ = 0;
  }

 private:
  // Most lists are short, so chunks start small, and double up to the largest.
  static constexpr std::size_t smallest = 4;
  static constexpr std::size_t largest = 256;
  static constexpr auto small_chunks =
      static_cast<std::size_t>(std::countr_zero(largest / smallest));

  static std::pair<std::size_t, std::size_t> locate(std::size_t index) {
    if (index < smallest) return {0, index};
    const std::size_t shifted = index + smallest;
    if (shifted >= largest) return {small_chunks + (shifted / largest) - 1, shifted % largest};
    const auto chunk = static_cast<std::size_t>(std::bit_width(shifted / smallest)) - 1;
    return {chunk, shifted - (smallest << chunk)};
  }

  std::vector<std::vector<T>> chunks_;
  std::size_t size_ = 0;
};

}  // namespace weir::inline base
