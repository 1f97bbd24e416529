#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace weir::inline base {

// A list that grows by small chunks of one size. For a list that is long and short in turn, a
// vector would keep its largest size, or leave holes in the heap that nothing else fits.
template <class T>
class ChunkedVector {
 public:
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](std::size_t i) { return chunks_[i / chunk_size][i % chunk_size]; }
  const T& operator[](std::size_t i) const { return chunks_[i / chunk_size][i % chunk_size]; }
  // None is empty.
  std::span<const std::vector<T>> chunks() const {
    return {chunks_.data(), empty() ? 0 : chunks_.size()};
  }

  // It may move the other items.
  void push_back(T item) {
    if (size_ == chunks_.size() * chunk_size) {
      chunks_.emplace_back();
      if (size_ > 0) chunks_.back().reserve(chunk_size);
    }
    chunks_.back().push_back(std::move(item));
    ++size_;
  }

  // It keeps the memory of the first chunk.
  void clear() {
    if (empty()) return;
    chunks_.resize(1);
    chunks_.front().clear();
    size_ = 0;
  }

 private:
  static constexpr std::size_t chunk_size = 256;

  std::vector<std::vector<T>> chunks_;
  std::size_t size_ = 0;
};

}  // namespace weir::inline base
