#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

#include "weir/types.hpp"

namespace weir::inline base {

// Bytes that keep their addresses until clear(), even if the arena is moved.
class ByteArena {
 public:
  // Aligned for any type whose alignment divides all sizes so far.
  char* allocate(std::size_t size) {
    if (used_chunks_ == 0 || size > chunks_[used_chunks_ - 1].size - used_in_chunk_)
      start_chunk(size);
    char* const bytes = chunks_[used_chunks_ - 1].bytes.get() + used_in_chunk_;
    used_in_chunk_ += size;
    bytes_ += size;
    return bytes;
  }

  // A copy of `head`, followed by `tail`.
  BytesView copy(BytesView head, BytesView tail = {}) {
    char* const bytes = allocate(head.size() + tail.size());
    std::ranges::copy(tail, std::ranges::copy(head, bytes).out);
    return {bytes, head.size() + tail.size()};
  }

  // Since clear().
  std::size_t bytes() const { return bytes_; }
  // It keeps up to `kept_chunks` of the chunks that were in use, each of at most 32 KiB.
  void clear(std::size_t kept_chunks = 8);

 private:
  struct Chunk {
    std::unique_ptr<char[]> bytes;  // NOLINT(modernize-avoid-c-arrays): a vector would zero them
    std::size_t size = 0;
  };

  void start_chunk(std::size_t least_size);

  std::vector<Chunk> chunks_;
  std::size_t used_chunks_ = 0;
  std::size_t used_in_chunk_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace weir::inline base
