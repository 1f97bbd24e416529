#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace weir::direct {

// Memory that lasts as long as the arena, aligned for pointers. Its blocks then serve later arenas,
// since a test that pipes many records would otherwise spend a fifth of its time on page faults.
class Arena {
 public:
  // Its memory is not cleared.
  Arena() {}  // NOLINT(modernize-use-equals-default)
  ~Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  void* allocate(std::size_t bytes) {
    const std::size_t words = (bytes + sizeof(Word) - 1) / sizeof(Word);
    if (std::cmp_greater(words, end_ - next_)) return allocate_elsewhere(words);
    next_ += words;
    return next_ - words;
  }

 private:
  using Word = std::uint64_t;
  using Block = std::array<Word, 8192>;
  struct SpareBlocks;

  void* allocate_elsewhere(std::size_t words);

  std::array<Word, 512> first_;
  Word* next_ = first_.data();
  Word* end_ = first_.data() + first_.size();
  std::vector<std::unique_ptr<Block>> blocks_;
  std::vector<std::vector<Word>> large_;
};

}  // namespace weir::direct
