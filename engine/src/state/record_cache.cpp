#include "state/record_cache.hpp"

#include <algorithm>
#include <utility>

#include "base/binary.hpp"
#include "state/store_data.hpp"

namespace weir::state {
namespace {

// A constant, so that flushes fall alike with every standard library.
constexpr std::size_t entry_overhead = 128;

std::size_t bytes_of(const RecordCache::Update& update) {
  std::size_t bytes = entry_overhead + update.key.size() + update.value.value_or("").size();
  for (const Header& header : update.origin.headers)
    bytes += header.name.size() + (header.value ? header.value->size() : 0);
  return bytes;
}

}  // namespace

const Headers* RecordCache::headers_of(BytesView local_key) const {
  if (oldest_ == no_entry) return nullptr;
  RowTable& table = local_.data_.table();
  TableRow* row = table.find(RowTable::Key(local_key));
  if (row == nullptr || row->change == TableRow::none) return nullptr;
  const std::uint32_t entry = table.change_of(*row).cache_entry;
  return entry == no_entry ? nullptr : &entries_[entry].headers;
}

void RecordCache::put(BytesView key, BytesView local_key, std::optional<BytesView> value,
                      Timestamp timestamp, const Origin& origin) {
  static_assert(no_entry == TableRow::none);
  RowTable& table = local_.data_.table();
  if (value) local_.empty_.exclude(local_key);
  const BigEndian<Timestamp> head(timestamp);
  TableRow& row =
      local_.data_.row_to_write(local_key, value ? sizeof timestamp + value->size() : 0);
  value = table.put(row, Version::cached, head.view(), value).bytes();
  if (value) value->remove_prefix(sizeof timestamp);

  std::uint32_t& place = table.change_of(row).cache_entry;
  if (place == no_entry) {
    char* const copy = table.uncommitted_arena().allocate(key.size() + key_padding_);
    std::fill_n(std::ranges::copy(key, copy).out, key_padding_, '\0');
    entries_.push_back({.update = {.key = {copy, key.size()}, .row = &row}});
    place = static_cast<std::uint32_t>(entries_.size() - 1);
  } else {
    unlink(entries_[place]);
  }
  Entry& entry = entries_[place];
  entry.previous = newest_;
  entry.next = no_entry;
  (newest_ == no_entry ? oldest_ : entries_[newest_].next) = place;
  newest_ = place;

  entry.headers.assign(origin.headers.begin(), origin.headers.end());
  entry.update.value = value;
  entry.update.timestamp = timestamp;
  entry.update.origin = origin;
  entry.update.origin.headers = entry.headers;
  resize(entry, bytes_of(entry.update));
}

void RecordCache::flush(absl::FunctionRef<void(const Update&)> visit) {
  if (entries_.empty()) return;
  RowTable& table = local_.data_.table();
  while (oldest_ != no_entry) {
    // Moved out, since `visit` may write this row or others again.
    Entry entry = std::move(entries_[oldest_]);
    unlink(entry);
    resize(entry, 0);
    TableRow& row = *entry.update.row;
    table.change_of(row).cache_entry = no_entry;
    table.change_of(row).cached_capacity = 0;
    visit(entry.update);
    if (table.change_of(row).cache_entry == no_entry) table.change_of(row).cached = {};
  }
  entries_.clear();
}

void RecordCache::keep(const Update& update) {
  RowTable::Value& flushed = local_.data_.table().change_of(*update.row).flushed;
  flushed = {.presence = Presence::absent};
  if (!update.value) return;
  flushed = {update.value->data() - sizeof(Timestamp),
             static_cast<std::uint32_t>(sizeof(Timestamp) + update.value->size()),
             Presence::present};
}

void RecordCache::unlink(const Entry& entry) {
  (entry.previous == no_entry ? oldest_ : entries_[entry.previous].next) = entry.next;
  (entry.next == no_entry ? newest_ : entries_[entry.next].previous) = entry.previous;
}

void RecordCache::resize(Entry& entry, std::size_t bytes) {
  const std::size_t growth = bytes - std::exchange(entry.bytes, bytes);
  bytes_ += growth;
  budget_.used += growth;
}

}  // namespace weir::state
