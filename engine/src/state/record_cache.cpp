#include "state/record_cache.hpp"

namespace weir::state {
namespace {

// A constant, so that evictions fall alike with every standard library.
constexpr std::size_t entry_overhead = 128;

std::size_t bytes_of(const RecordCache::Entry& entry) {
  std::size_t bytes = entry_overhead + entry.key.size() + (entry.value ? entry.value->size() : 0);
  for (const Header& header : entry.headers) {
    bytes += header.name.size() + (header.value ? header.value->size() : 0);
  }
  return bytes;
}

}  // namespace

RecordCache::~RecordCache() {
  for (const Entry& entry : dirty_) budget_.used -= entry.bytes;
  for (const Entry& entry : clean_) budget_.used -= entry.bytes;
}

const RecordCache::Entry* RecordCache::find(BytesView key) const {
  if (index_.empty()) return nullptr;
  const auto found = index_.find(key);
  return found == index_.end() ? nullptr : &*found->second;
}

void RecordCache::put(BytesView key, std::optional<BytesView> value, Timestamp timestamp,
                      const Origin& origin) {
  const auto add = [&](const auto& construct) {
    dirty_.push_back({.key = Bytes(key)});
    construct(dirty_.back().key, std::prev(dirty_.end()));
  };
  const Entries::iterator place = index_.lazy_emplace(key, add)->second;
  dirty_.splice(dirty_.end(), place->dirty ? dirty_ : clean_, place);
  Entry& entry = dirty_.back();
  entry.value = value;
  entry.timestamp = timestamp;
  entry.headers.assign(origin.headers.begin(), origin.headers.end());
  entry.origin = origin;
  entry.origin.headers = entry.headers;
  entry.dirty = true;
  budget_.used -= entry.bytes;
  entry.bytes = bytes_of(entry);
  budget_.used += entry.bytes;
}

void RecordCache::flush(const std::function<void(const Entry&)>& write) {
  while (!dirty_.empty()) {
    clean_.splice(clean_.end(), dirty_, dirty_.begin());
    clean_.back().dirty = false;
    write(clean_.back());
  }
}

void RecordCache::shrink() {
  while (budget_.exceeded() && !clean_.empty()) {
    budget_.used -= clean_.front().bytes;
    index_.erase(BytesView(clean_.front().key));
    clean_.pop_front();
  }
}

}  // namespace weir::state
