#include "state/row_arena.hpp"

#include <algorithm>
#include <cstring>
#include <new>

#include "weir/errors.hpp"

namespace weir::state {
namespace {

constexpr std::size_t smallest_block = 512;
constexpr std::size_t largest_block = 32 << 10;
// A larger row has a block to itself.
constexpr std::size_t largest_shared_row = largest_block / 8;

}  // namespace

TableRow& RowArena::add(BytesView key, std::size_t value_capacity) {
  const std::size_t size = size_of(key.size(), value_capacity);
  if (size >= TableRow::none / 2) throw Error("a store cannot hold a row of 2 GiB or more");
  if (blocks_.empty() || blocks_.back().used + size > blocks_.back().size) add_block(size);
  Block& block = blocks_.back();
  const std::size_t offset = block_head + block.used;
  TableRow& row = *new (block.bytes.get() + offset) TableRow{
      .key_size = static_cast<std::uint32_t>(key.size()),
      .value_capacity = static_cast<std::uint32_t>(size - row_head - key.size()),
      .offset = static_cast<std::uint16_t>(offset)};
  std::ranges::copy(key, row.bytes());
  block.used += size;
  block.live_bytes += size;
  live_bytes_ += size;
  return row;
}

void RowArena::add_block(std::size_t row_size) {
  if (!blocks_.empty() && blocks_.back().live_bytes == 0) {
    bytes_ -= blocks_.back().size;
    blocks_.pop_back();
  }
  // Blocks start small again after a large row, as the next one leaves their rest unused.
  const bool shared = row_size <= largest_shared_row;
  const std::size_t size =
      shared ? std::max({row_size, next_block_size_, smallest_block}) : row_size;
  next_block_size_ = shared ? std::min(2 * size, largest_block) : 0;

  // NOLINTNEXTLINE(modernize-avoid-c-arrays)
  auto bytes = std::make_unique_for_overwrite<char[]>(block_head + size);
  const auto block = blocks_.insert(blocks_.end(), {std::move(bytes), size});
  static_assert(sizeof(Blocks::iterator) <= block_head);
  new (block->bytes.get()) Blocks::iterator(block);
  bytes_ += size;
}

void RowArena::remove(TableRow& row) {
  const auto block = *std::launder(
      reinterpret_cast<const Blocks::iterator*>(reinterpret_cast<char*>(&row) - row.offset));
  const std::size_t size = size_of(row.key_size, row.value_capacity);
  row.live = false;
  live_bytes_ -= size;
  block->live_bytes -= size;
  if (block->live_bytes > 0) return;
  if (std::next(block) == blocks_.end() && block->size <= largest_block) {
    block->used = block->seen = 0;
  } else {
    bytes_ -= block->size;
    blocks_.erase(block);
  }
}

void RowArena::clear() { *this = RowArena(); }

}  // namespace weir::state
