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

const RecordCache::Entries::iterator* RecordCache::find(BytesView key, std::uint32_t hash) const {
  return index_.find(hash, [&](Entries::iterator entry) { return entry->key == key; });
}

const RecordCache::Entry* RecordCache::find(BytesView key) const {
  const Entries::iterator* found = index_.size() == 0 ? nullptr : find(key, index_hash(key));
  return found == nullptr ? nullptr : &**found;
}

void RecordCache::put(BytesView key, std::optional<BytesView> value, Timestamp timestamp,
                      const Origin& origin) {
  const std::uint32_t hash = index_hash(key);
  if (const Entries::iterator* found = find(key, hash)) {
    dirty_.splice(dirty_.end(), (*found)->dirty ? dirty_ : clean_, *found);
  } else {
    dirty_.push_back({.key = Bytes(key), .hash = hash});
    index_.insert(hash, std::prev(dirty_.end()));
  }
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
    index_.erase(clean_.front().hash, clean_.begin());
    clean_.pop_front();
  }
}

}  // namespace weir::state
