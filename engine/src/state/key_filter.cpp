#include "state/key_filter.hpp"

#include <algorithm>

#include "base/hash.hpp"

namespace weir::state {
namespace {

constexpr std::size_t first_layer_words = 64;
constexpr std::size_t most_layers = 7;
constexpr std::size_t keys_per_word = 4;

std::uint64_t hash_of(BytesView key) {
  StableHash hash;
  hash.add(key);
  // FNV alone leaves the last bytes out of the high bits.
  hash.add(hash.value() >> 32);
  hash.add(hash.value() >> 32);
  return hash.value();
}

// All of a key's bits are in one word, so that a layer costs one read of memory.
std::uint64_t bits_of(std::uint64_t hash) {
  std::uint64_t bits = 0;
  for (int shift = 34; shift < 64; shift += 6) bits |= std::uint64_t{1} << ((hash >> shift) % 64);
  return bits;
}

std::size_t word_of(std::uint64_t hash, const std::vector<std::uint64_t>& layer) {
  return hash & (layer.size() - 1);
}

}  // namespace

void KeyFilter::add(BytesView key) {
  if (saturated_) return;
  const std::uint64_t hash = hash_of(key);
  if (has(hash)) return;
  if (room_ == 0) {
    if (layers_.size() == most_layers) return saturate();
    layers_.emplace_back(first_layer_words << (2 * layers_.size()));
    room_ = layers_.back().size() * keys_per_word;
  }
  --room_;
  layers_.back()[word_of(hash, layers_.back())] |= bits_of(hash);
}

bool KeyFilter::may_contain(BytesView key) const {
  return saturated_ || (!layers_.empty() && has(hash_of(key)));
}

void KeyFilter::saturate() {
  saturated_ = true;
  layers_.clear();
}

std::size_t KeyFilter::bytes() const {
  std::size_t words = 0;
  for (const std::vector<std::uint64_t>& layer : layers_) words += layer.size();
  return words * sizeof(std::uint64_t);
}

bool KeyFilter::has(std::uint64_t hash) const {
  const std::uint64_t bits = bits_of(hash);
  return std::ranges::any_of(layers_, [&](const std::vector<std::uint64_t>& layer) {
    return (layer[word_of(hash, layer)] & bits) == bits;
  });
}

}  // namespace weir::state
