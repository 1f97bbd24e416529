#include "base/byte_arena.hpp"

namespace weir::inline base {

namespace {

constexpr std::size_t smallest_chunk = 512;
constexpr std::size_t largest_chunk = 32 << 10;

}  // namespace

void ByteArena::clear(std::size_t kept_chunks) {
  chunks_.resize(std::min(chunks_.size(), std::clamp<std::size_t>(used_chunks_, 1, kept_chunks)));
  std::erase_if(chunks_, [](const Chunk& chunk) { return chunk.size > largest_chunk; });
  used_chunks_ = used_in_chunk_ = bytes_ = 0;
}

void ByteArena::start_chunk(std::size_t least_size) {
  if (used_chunks_ == chunks_.size()) chunks_.emplace_back();
  Chunk& chunk = chunks_[used_chunks_];
  const std::size_t size = std::max(least_size, std::clamp(bytes_, smallest_chunk, largest_chunk));
  if (!chunk.bytes || chunk.size < least_size || chunk.size > 2 * size)
    chunk = {std::make_unique_for_overwrite<char[]>(size), size};  // NOLINT(*-avoid-c-arrays)
  ++used_chunks_;
  used_in_chunk_ = 0;
}

}  // namespace weir::inline base
