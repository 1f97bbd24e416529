#include "direct/arena.hpp"

#include "base/guarded.hpp"

namespace weir::direct {

struct Arena::SpareBlocks {
  // 16 MiB.
  static constexpr std::size_t most = 256;

  // Never destroyed, as a driver may be a static variable too.
  static auto lock() {
    static const auto* const spare = new Guarded<std::vector<std::unique_ptr<Block>>>();
    return spare->lock();
  }
};

Arena::~Arena() {
  if (blocks_.empty()) return;
  const auto spare = SpareBlocks::lock();
  for (std::unique_ptr<Block>& block : blocks_) {
    if (spare->size() < SpareBlocks::most) spare->push_back(std::move(block));
  }
}

void* Arena::allocate_elsewhere(std::size_t words) {
  if (words > std::tuple_size_v<Block> / 4) return large_.emplace_back(words).data();
  if (const auto spare = SpareBlocks::lock(); spare->empty()) {
    blocks_.push_back(std::make_unique_for_overwrite<Block>());
  } else {
    blocks_.push_back(std::move(spare->back()));
    spare->pop_back();
  }
  Block& block = *blocks_.back();
  next_ = block.data() + words;
  end_ = block.data() + block.size();
  return block.data();
}

}  // namespace weir::direct
