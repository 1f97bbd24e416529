#include "state/stores/time_index.hpp"

#include <iterator>

#include "base/binary.hpp"

namespace weir::state {

Bytes TimeIndex::local_key(Timestamp time, BytesView key) const {
  Bytes bytes = prefix_;
  put_int(bytes, time);
  return bytes.append(key);
}

void TimeIndex::add(Timestamp time, BytesView key, BytesView value) {
  Bytes added = local_key(time, key);
  local_.put(added, value);
  if (state_ != Floor::above_all && added >= floor_) return;
  early_.insert(std::move(added));
  constexpr std::size_t most_early = 256;
  if (early_.size() <= local_.sizes().buffer(most_early)) return;
  floor_ = std::move(early_.extract(std::prev(early_.end())).value());
  state_ = Floor::is_first;
}

void TimeIndex::remove(Timestamp time, BytesView key) {
  const Bytes removed = local_key(time, key);
  local_.put(removed, std::nullopt);
  early_.erase(removed);
  if (state_ == Floor::is_first && removed == floor_) state_ = Floor::unchecked;
}

std::optional<Timestamp> TimeIndex::first_time() {
  const Bytes* first = find_first();
  if (first == nullptr) return std::nullopt;
  return BinaryReader(BytesView(*first).substr(prefix_.size())).get<Timestamp>();
}

std::optional<TimeIndex::Entry> TimeIndex::first() {
  const Bytes* first = find_first();
  if (first == nullptr) return std::nullopt;
  BinaryReader reader(BytesView(*first).substr(prefix_.size()));
  return Entry{reader.get<Timestamp>(), Bytes(reader.rest())};
}

const Bytes* TimeIndex::find_first() {
  if (!early_.empty()) return &*early_.begin();
  if (state_ == Floor::unchecked) {
    Bytes end = prefix_;
    ++end.back();
    std::optional<Bytes> first = local_.first_key(floor_, end);
    state_ = first ? Floor::is_first : Floor::above_all;
    if (first) floor_ = std::move(*first);
  }
  return state_ == Floor::is_first ? &floor_ : nullptr;
}

}  // namespace weir::state
