#include "state/time_index.hpp"

#include "support/binary.hpp"

namespace weir {

Bytes TimeIndex::local_key(Timestamp time, BytesView key) const {
  Bytes bytes(1, prefix_);
  put_int(bytes, time);
  return bytes.append(key);
}

void TimeIndex::add(Timestamp time, BytesView key, BytesView value) {
  Bytes added = local_key(time, key);
  local_.put(added, value);
  if (state_ != Floor::above_all && added > floor_) return;
  floor_ = std::move(added);
  state_ = Floor::is_first;
}

void TimeIndex::remove(Timestamp time, BytesView key) {
  const Bytes removed = local_key(time, key);
  local_.put(removed, std::nullopt);
  if (state_ == Floor::is_first && removed == floor_) state_ = Floor::unchecked;
}

std::optional<Timestamp> TimeIndex::first_time() {
  find_first();
  if (state_ != Floor::is_first) return std::nullopt;
  return BinaryReader(BytesView(floor_).substr(1)).get<Timestamp>();
}

std::optional<TimeIndex::Entry> TimeIndex::first() {
  const std::optional<Timestamp> time = first_time();
  if (!time) return std::nullopt;
  return Entry{*time, floor_.substr(1 + sizeof(Timestamp))};
}

void TimeIndex::find_first() {
  if (state_ != Floor::unchecked) return;
  state_ = Floor::above_all;
  const Bytes from = floor_;
  local_.scan(from, Bytes(1, static_cast<char>(prefix_ + 1)), [&](BytesView key, BytesView) {
    floor_ = key;
    state_ = Floor::is_first;
    return false;
  });
}

}  // namespace weir
