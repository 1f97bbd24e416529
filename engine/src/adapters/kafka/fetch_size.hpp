#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

namespace weir::kafka {

// How many bytes one reader asks for in a fetch.
//
// librdkafka decompresses all of a fetch at once, and tells nobody the codec. So a reader begins
// with a size at which even the best ratio is harmless, and asks for more only while what that
// brings is small and leaves it behind. A broker sends one whole batch however little is asked for.
class FetchSize {
 public:
  static constexpr std::array<std::size_t, 6> sizes{256,      1 << 10,  4 << 10,
                                                    16 << 10, 64 << 10, 256 << 10};

  // An index into `sizes`.
  std::size_t level() const { return level_; }

  // Takes what the reader found in its queue, and how many offsets it then still lacked.
  void note(std::size_t records, std::size_t bytes, std::size_t lag) {
    const std::size_t memory = bytes + (records * record_overhead);
    const bool starved = memory <= target_bytes / 4 && lag >= records;
    starved_ = starved ? starved_ + 1 : 0;
    if (memory > 4 * target_bytes) level_ = 0;
    if (starved_ < starved_before_growing) return;
    starved_ = 0;
    level_ = std::min(level_ + (memory <= target_bytes / 16 ? 2 : 1), sizes.size() - 1);
  }

 private:
  // For what one fetch brings, once it is decompressed.
  static constexpr std::size_t target_bytes = 1 << 20;
  static constexpr std::size_t record_overhead = 100;
  static constexpr int starved_before_growing = 3;

  std::size_t level_ = 0;
  int starved_ = 0;
};

}  // namespace weir::kafka
