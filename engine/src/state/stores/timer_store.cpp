#include "state/stores/timer_store.hpp"

#include "base/binary.hpp"

namespace weir::state {
namespace {

Timestamp time_in(BytesView value) {
  if (value.size() != sizeof(Timestamp) || BinaryReader(value).get<Timestamp>() < 0)
    throw SerdeError("its value is not a timer's time");
  return BinaryReader(value).get<Timestamp>();
}

}  // namespace

std::optional<Timestamp> TimerStore::due(BytesView key) {
  const std::optional<Row> row = get(key);
  return row ? std::optional(time_in(row->value)) : std::nullopt;
}

void TimerStore::set(BytesView key, std::optional<Timestamp> time, Timestamp now) {
  if (due(key) == time) return;
  put(key, time ? std::optional(big_endian(*time)) : std::nullopt, now, {});
}

std::int64_t TimerStore::size() {
  if (size_) return *size_;
  std::int64_t count = 0;
  local().scan({}, end_of_rows(), [&](BytesView, BytesView) {
    ++count;
    return true;
  });
  return size_.emplace(count);
}

std::optional<BytesView> TimerStore::write_locally(BytesView key, std::optional<BytesView> value,
                                                   Timestamp timestamp) {
  const std::optional<Timestamp> old = due(key);
  if (size_) *size_ += (value ? 1 : 0) - (old ? 1 : 0);
  if (old) index().remove(*old, key);
  if (value) index().add(time_in(*value), key);
  return RowStore::write_locally(key, value, timestamp);
}

}  // namespace weir::state
