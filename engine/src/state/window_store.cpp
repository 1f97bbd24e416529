#include "state/window_store.hpp"

#include "support/binary.hpp"
#include "support/time.hpp"

namespace weir {
namespace {

// A local key is: segment, key, start. The key has each 0x00 written as 0x00 0xff and ends in
// 0x00 0x01, so that one key's windows lie together, and keys keep their order.
constexpr BytesView escaped_zero("\0\xff", 2);
constexpr BytesView end_of_key("\0\x01", 2);
constexpr std::size_t sequence_size = sizeof(std::int32_t);

Bytes segment_prefix(std::int64_t segment) {
  Bytes prefix;
  put_int(prefix, segment);
  return prefix;
}

}  // namespace

WindowStore::WindowStore(const StoreContext& context)
    : RowStore(context),
      windows_(context.spec.time_windows()),
      segment_length_(std::max<std::int64_t>(windows_.retention().count() / 2, 1)),
      time_(context.committed.clock("store:" + context.spec.name)) {}

// With the retention, since a longer one brings back windows that the disk no longer has.
std::string WindowStore::layout() const {
  return "windows/" + std::to_string(windows_.retention().count());
}

void WindowStore::drain_into(WriteBatch& batch) {
  RowStore::drain_into(batch);
  const std::int64_t first_needed = first_unexpired_start() / segment_length_;
  if (first_needed <= first_kept_segment_) return;
  batch.push_back(
      local().erase_range(segment_prefix(first_kept_segment_), segment_prefix(first_needed)));
  first_kept_segment_ = first_needed;
}

BytesView WindowStore::to_local(BytesView key, Bytes& scratch) const {
  const auto [inner, window] = detail::split_windowed_key(key, windows_.size());
  scratch.clear();
  put_int(scratch, window.start / segment_length_);
  for (const char byte : inner) {
    if (byte == '\0') {
      scratch += escaped_zero;
    } else {
      scratch += byte;
    }
  }
  scratch += end_of_key;
  put_int(scratch, window.start);
  return scratch;
}

Bytes WindowStore::from_local(BytesView key) const {
  BinaryReader reader(key);
  reader.take(sizeof(std::int64_t));
  Bytes table_key;
  while (!reader.rest().starts_with(end_of_key)) {
    table_key += reader.take(reader.rest().starts_with(escaped_zero) ? 2 : 1).front();
  }
  reader.take(end_of_key.size());
  return table_key.append(reader.rest());
}

// Kafka Streams ends the key with a sequence number, which is 0 in a store without duplicates.
Bytes WindowStore::to_changelog(BytesView key) const {
  return Bytes(key).append(sequence_size, '\0');
}

BytesView WindowStore::from_changelog(BytesView key) const {
  if (key.size() < sizeof(Timestamp) + sequence_size) {
    throw SerdeError("its key is too short for a window store's");
  }
  return key.substr(0, key.size() - sequence_size);
}

bool WindowStore::expired(BytesView key) const {
  return detail::split_windowed_key(key, windows_.size()).second.start < first_unexpired_start();
}

Timestamp WindowStore::first_unexpired_start() const {
  const std::int64_t retention = windows_.retention().count();
  return time_ < retention || retention == never ? 0 : time_ - retention + 1;
}

}  // namespace weir
