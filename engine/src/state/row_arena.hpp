#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <list>
#include <memory>
#include <new>

#include "weir/types.hpp"

namespace weir::state {

// What memory knows of a row's value. If `unknown`, the database has the answer.
enum class Presence : std::uint8_t { unknown, absent, present };

// A row in a RowArena. Its key follows it, and then room for its committed value.
struct TableRow {
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

  char* bytes() { return reinterpret_cast<char*>(this + 1); }
  const char* bytes() const { return reinterpret_cast<const char*>(this + 1); }
  BytesView key() const { return {bytes(), key_size}; }
  BytesView committed_value() const { return {bytes() + key_size, value_size}; }

  std::uint32_t hash = 0;
  std::uint32_t key_size = 0;
  std::uint32_t value_size = 0;
  std::uint32_t value_capacity = 0;
  // Its places in its table's lists of uncommitted and of unsaved rows.
  std::uint32_t change = none;
  std::uint32_t unsaved = none;
  // From the start of its block.
  std::uint16_t offset = 0;
  Presence committed = Presence::unknown;
  bool live : 1 = true;
  // It is in its table's ordered index.
  bool ordered : 1 = false;
  bool may_be_on_disk : 1 = true;
};

// Rows, end to end in blocks, in the order in which they were added. A row never moves, and a block
// is freed with its last row.
class RowArena {
 public:
  TableRow& add(BytesView key, std::size_t value_capacity);
  void remove(TableRow& row);
  void clear();

  std::size_t bytes() const { return bytes_; }
  std::size_t live_bytes() const { return live_bytes_; }

  // Oldest first, a block at a time. `visit` may remove the row that it is given.
  void for_each_while(const auto& go_on, const auto& visit) {
    for (auto block = blocks_.begin(); block != blocks_.end() && go_on();)
      visit_rows(*block++, 0, visit);
  }
  // In the blocks that are less than half full, except the last. `visit` may also add rows.
  void for_each_in_sparse_blocks(const auto& visit) {
    auto next = blocks_.begin();
    for (std::size_t left = blocks_.size(); left > 1; --left) {
      Block& block = *next++;
      if (2 * block.live_bytes < block.size) visit_rows(block, 0, visit);
    }
  }
  // The rows that were added since the last call. `visit` must not add or remove any.
  void for_each_new(const auto& visit) {
    // Rows go only into the last block, which may be empty.
    auto block = blocks_.empty() ? blocks_.end() : std::prev(blocks_.end());
    while (block != blocks_.begin() && std::prev(block)->seen < std::prev(block)->used) --block;
    for (; block != blocks_.end(); ++block) {
      visit_rows(*block, block->seen, visit);
      block->seen = block->used;
    }
  }

 private:
  // Its bytes begin with its own iterator.
  struct Block {
    std::unique_ptr<char[]> bytes;  // NOLINT(modernize-avoid-c-arrays): a vector would zero them
    std::size_t size = 0;
    std::size_t used = 0;
    std::size_t live_bytes = 0;
    // How far for_each_new() has got.
    std::size_t seen = 0;
  };
  using Blocks = std::list<Block>;

  static constexpr std::size_t block_head = 8;
  static constexpr std::size_t row_head = 28;
  static_assert(sizeof(TableRow) == row_head);

  static std::size_t size_of(std::size_t key_size, std::size_t value_capacity) {
    return (row_head + key_size + value_capacity + 3) / 4 * 4;
  }

  // The block is not touched again after its last live row, which may take it along.
  static void visit_rows(Block& block, std::size_t from, const auto& visit) {
    char* next = block.bytes.get() + block_head + from;
    const char* const end = block.bytes.get() + block_head + block.used;
    for (std::size_t live = block.live_bytes; next != end && live > 0;) {
      TableRow& row = *std::launder(reinterpret_cast<TableRow*>(next));
      const std::size_t size = size_of(row.key_size, row.value_capacity);
      next += size;
      if (!row.live) continue;
      live -= size;
      visit(row);
    }
  }
  void add_block(std::size_t row_size);

  Blocks blocks_;
  std::size_t next_block_size_ = 0;
  std::size_t bytes_ = 0;
  std::size_t live_bytes_ = 0;
};

}  // namespace weir::state
