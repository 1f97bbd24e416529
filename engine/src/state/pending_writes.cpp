#include "state/pending_writes.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "base/binary.hpp"

namespace weir::state {
namespace {

// Roughly what a write costs beyond its bytes. A constant, so that commits fall alike with every
// standard library.
constexpr std::size_t write_overhead = 96;

// The start of a key as numbers, so that sorting seldom has to fetch the key itself.
struct SortKey {
  SortKey(BytesView key, std::uint32_t number) : write(number) {
    std::array<char, 2 * sizeof(std::uint64_t)> padded{};
    key.copy(padded.data(), padded.size());
    BinaryReader reader({padded.data(), padded.size()});
    high = reader.get<std::uint64_t>();
    low = reader.get<std::uint64_t>();
  }

  std::uint64_t high;
  std::uint64_t low;
  std::uint32_t write;
};

std::size_t common_prefix_size(const WriteBatch& writes) {
  BytesView common = writes.front().key;
  for (const Mutation& write : writes) {
    while (!write.key.starts_with(common)) common.remove_suffix(1);
  }
  return common.size();
}

}  // namespace

PendingWrites::PendingWrites(BytesView prefix)
    : prefix_(prefix), index_(0, HashOfKey{{this}}, SameKey{{this}}), sorted_(ByKey{this}) {}

std::optional<std::uint32_t> PendingWrites::find(BytesView key) const {
  if (writes_.empty()) return std::nullopt;
  const auto write = index_.find(key);
  return write == index_.end() ? std::nullopt : std::optional(*write);
}

const PendingWrites::Sorted& PendingWrites::sorted() const {
  while (sorted_.size() < writes_.size())
    sorted_.insert(static_cast<std::uint32_t>(sorted_.size()));
  return sorted_;
}

void PendingWrites::put(BytesView key, std::optional<BytesView> value) {
  const auto add = [&](const auto& construct) {
    Bytes& full_key = writes_.emplace_back().key;
    full_key.reserve(prefix_.size() + key.size());
    full_key.append(prefix_).append(key);
    bytes_ += key.size() + write_overhead;
    construct(static_cast<std::uint32_t>(writes_.size() - 1));
  };
  Mutation& write = writes_[*index_.lazy_emplace(key, add)];
  bytes_ -= write.operand.size();
  write.kind = value ? Mutation::Kind::put : Mutation::Kind::erase;
  write.operand = value.value_or("");
  bytes_ += write.operand.size();
}

void PendingWrites::drain_into(WriteBatch& batch) {
  const std::size_t count = writes_.size();
  if (count > 0) move_sorted_into(batch);
  writes_.clear();
  if (writes_.capacity() > 4 * count) writes_.shrink_to_fit();
  index_.clear();
  index_.reserve(count);
  sorted_.clear();
  bytes_ = 0;
}

void PendingWrites::move_sorted_into(WriteBatch& batch) {
  const std::size_t common = common_prefix_size(writes_);
  std::vector<SortKey> order;
  order.reserve(writes_.size());
  for (std::uint32_t write = 0; write < writes_.size(); ++write)
    order.emplace_back(BytesView(writes_[write].key).substr(common), write);
  std::ranges::sort(order, [this](const SortKey& a, const SortKey& b) {
    if (a.high != b.high) return a.high < b.high;
    return a.low != b.low ? a.low < b.low : writes_[a.write].key < writes_[b.write].key;
  });
  // With room for the checkpoint and the expiry that follow.
  batch.reserve(batch.size() + order.size() + 2);
  for (const SortKey& next : order) batch.push_back(std::move(writes_[next.write]));
}

}  // namespace weir::state
