#include "adapters/rocksdb/row_cache.hpp"

#include <algorithm>
#include <cstring>

namespace weir::rocks {
namespace {

constexpr std::size_t word = 8;
constexpr std::size_t block_size = 32 << 10;
constexpr std::size_t block_words = block_size / word;
constexpr std::size_t largest_row = block_size / 8;
// Emptied blocks keep their places, and all that are in use must fit into 32 bits.
constexpr std::size_t places_per_full_cache = 4;
constexpr std::size_t highest_limit = std::size_t{4} << 30;

// The start of a row. The key follows, and then the value.
struct Head {
  std::uint16_t row_size = 0;
  std::uint16_t key_size = 0;
  std::uint16_t value_size = 0;
  std::uint16_t live = 0;
};

std::uint32_t index_hash(BytesView key) {
  return static_cast<std::uint32_t>(absl::Hash<BytesView>()(key));
}

Head head_at(const char* row) {
  Head head;
  std::memcpy(&head, row, sizeof head);
  return head;
}

void set_head(char* row, const Head& head) { std::memcpy(row, &head, sizeof head); }

BytesView key_at(const char* row) { return {row + sizeof(Head), head_at(row).key_size}; }

std::size_t row_size(BytesView key, BytesView value) {
  return (sizeof(Head) + key.size() + value.size() + word - 1) / word * word;
}

void set_value(char* row, Head head, BytesView value) {
  head.value_size = static_cast<std::uint16_t>(value.size());
  set_head(row, head);
  value.copy(row + sizeof head + head.key_size, value.size());
}

}  // namespace

std::optional<BytesView> RowCache::find(BytesView key) const {
  const Place* place = place_of(key, index_hash(key));
  if (place == nullptr) return std::nullopt;
  const char* row = address_of(*place);
  return BytesView(row + sizeof(Head) + key.size(), head_at(row).value_size);
}

void RowCache::put(BytesView key, BytesView value, bool admit) {
  const std::uint32_t hash = index_hash(key);
  if (const Place* place = place_of(key, hash)) {
    char* row = address_of(*place);
    if (const Head head = head_at(row); row_size(key, value) <= head.row_size) {
      set_value(row, head, value);
      return;
    }
    remove(*place, hash);
  } else if (!admit) {
    return;
  }
  if (row_size(key, value) <= largest_row && limit_ >= 2 * block_size) add(key, value, hash);
  evict();
}

void RowCache::erase(BytesView key) {
  const std::uint32_t hash = index_hash(key);
  if (const Place* place = place_of(key, hash)) remove(*place, hash);
  evict();
}

void RowCache::erase_range(BytesView from, BytesView to) {
  for (std::size_t block = 0; block < blocks_.size(); ++block)
    remove_from(block, [&](BytesView key) { return from <= key && key < to; });
  evict();
}

void RowCache::clear() {
  blocks_.clear();
  blocks_with_bytes_ = 0;
  index_ = decltype(index_)();
  evict();
}

void RowCache::limit_to(std::size_t bytes) {
  limit_ = std::min(bytes, highest_limit);
  // The index never shrinks by itself.
  if (index_bytes() > limit_ / 2) clear();
  evict();
}

std::size_t RowCache::bytes() const { return (blocks_with_bytes_ * block_size) + index_bytes(); }

std::size_t RowCache::block_of(Place place) const {
  return static_cast<Place>(place - first_place_) / block_words;
}

const char* RowCache::address_of(Place place) const {
  return blocks_[block_of(place)].bytes.data() + (place % block_words * word);
}

char* RowCache::address_of(Place place) {
  return blocks_[block_of(place)].bytes.data() + (place % block_words * word);
}

bool RowCache::ByHash::operator()(Entry entry, const Probe& probe) const {
  return entry.hash == probe.hash && key_at(probe.cache.address_of(entry.place)) == probe.key;
}

const RowCache::Place* RowCache::place_of(BytesView key, std::uint32_t hash) const {
  const auto found = index_.find(Probe{hash, key, *this});
  return found == index_.end() ? nullptr : &found->place;
}

void RowCache::add(BytesView key, BytesView value, std::uint32_t hash) {
  const std::size_t size = row_size(key, value);
  if (blocks_.empty() || blocks_.back().bytes.size() + size > block_size) blocks_.emplace_back();
  Block& block = blocks_.back();
  if (block.live_rows++ == 0) {
    block.bytes.reserve(block_size);
    ++blocks_with_bytes_;
  }
  const std::size_t start = block.bytes.size();
  block.bytes.resize(start + size);
  char* row = block.bytes.data() + start;
  key.copy(row + sizeof(Head), key.size());
  set_value(row,
            {.row_size = static_cast<std::uint16_t>(size),
             .key_size = static_cast<std::uint16_t>(key.size()),
             .live = 1},
            value);
  index_.insert(Entry{hash, static_cast<Place>(first_place_ + ((blocks_.size() - 1) * block_words) +
                                               (start / word))});
}

void RowCache::remove(Place place, std::uint32_t hash) {
  index_.erase(Entry{hash, place});
  set_head(address_of(place), {.row_size = head_at(address_of(place)).row_size});
  Block& block = blocks_[block_of(place)];
  if (--block.live_rows > 0) return;
  block = {};
  --blocks_with_bytes_;
}

void RowCache::remove_from(std::size_t block, const std::function<bool(BytesView)>& chosen) {
  const std::vector<char>& bytes = blocks_[block].bytes;
  for (std::size_t start = 0; start < bytes.size();) {
    const char* row = bytes.data() + start;
    const Head head = head_at(row);
    if (head.live != 0 && chosen(key_at(row))) {
      remove(static_cast<Place>(first_place_ + (block * block_words) + (start / word)),
             index_hash(key_at(row)));
    }
    start += head.row_size;
  }
}

// Evicts down to the limit, and reports the size.
void RowCache::evict() {
  while (!blocks_.empty() && (blocks_.front().live_rows == 0 || bytes() > limit_ ||
                              blocks_.size() * block_size > places_per_full_cache * limit_)) {
    remove_from(0, [](BytesView /*key*/) { return true; });
    blocks_.pop_front();
    first_place_ += block_words;
  }
  if (bytes() == charged_) return;
  charge_(static_cast<std::ptrdiff_t>(bytes()) - static_cast<std::ptrdiff_t>(charged_));
  charged_ = bytes();
}

}  // namespace weir::rocks
