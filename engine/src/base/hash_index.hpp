#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "weir/types.hpp"

namespace weir::inline base {

// For HashIndex only: it differs between standard libraries. It is never 0.
inline std::uint32_t index_hash(BytesView key) {
  return static_cast<std::uint32_t>(std::hash<BytesView>()(key)) | 1U << 31;
}

// Finds, by their keys, entries that live elsewhere. Unlike a map it neither holds a key nor
// allocates for one, and a lookup mostly reads one line of memory before the entry itself.
template <class Handle>
class HashIndex {
 public:
  std::size_t size() const { return size_; }
  std::size_t bytes() const { return slots_.size() * sizeof(Slot); }

  // `has_key` is asked about each entry with that hash. The result lasts until the next change.
  template <class HasKey>
  const Handle* find(std::uint32_t hash, const HasKey& has_key) const {
    if (size_ == 0) return nullptr;
    for (std::size_t at = home(hash); slots_[at].hash != 0; at = after(at)) {
      if (slots_[at].hash == hash && has_key(slots_[at].handle)) return &slots_[at].handle;
    }
    return nullptr;
  }

  void insert(std::uint32_t hash, Handle handle) {
    if (4 * ++size_ > 3 * slots_.size()) {
      for (const Slot& old : std::exchange(slots_, std::vector<Slot>(slots_for(size_)))) {
        if (old.hash != 0) place(old);
      }
    }
    place({hash, handle});
  }

  // It must be there.
  void erase(std::uint32_t hash, Handle handle) {
    std::size_t gap = home(hash);
    while (slots_[gap].hash != hash || slots_[gap].handle != handle) gap = after(gap);
    // A search ends at a free slot, so none may lie between an entry and its home.
    for (std::size_t at = after(gap); slots_[at].hash != 0; at = after(at)) {
      if (distance(home(slots_[at].hash), at) >= distance(gap, at))
        slots_[std::exchange(gap, at)] = slots_[at];
    }
    slots_[gap] = {};
    --size_;
  }

  // Keeps room for as many as there were.
  void clear() { slots_ = std::vector<Slot>(slots_for(std::exchange(size_, 0))); }

 private:
  struct Slot {
    // 0 if the slot is free.
    std::uint32_t hash = 0;
    Handle handle{};
  };

  static std::size_t slots_for(std::size_t entries) {
    return entries == 0 ? 0 : std::bit_ceil(std::max<std::size_t>((entries * 4 / 3) + 1, 16));
  }
  std::size_t home(std::uint32_t hash) const { return hash & (slots_.size() - 1); }
  std::size_t after(std::size_t at) const { return (at + 1) & (slots_.size() - 1); }
  std::size_t distance(std::size_t from, std::size_t to) const {
    return (to - from) & (slots_.size() - 1);
  }
  void place(const Slot& slot) {
    std::size_t at = home(slot.hash);
    while (slots_[at].hash != 0) at = after(at);
    slots_[at] = slot;
  }

  std::vector<Slot> slots_;
  std::size_t size_ = 0;
};

}  // namespace weir::inline base
