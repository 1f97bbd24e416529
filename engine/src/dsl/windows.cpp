#include "weir/windows.hpp"

#include <fmt/format.h>

#include "support/binary.hpp"
#include "support/time.hpp"

namespace weir {

Window Window::starting_at(Timestamp start, Duration size) { return {start, after(start, size)}; }

TimeWindows::TimeWindows(Duration size, Duration advance) : size_(size), advance_(advance) {
  if (size.count() < 1) {
    throw TopologyError(
        fmt::format("a window's size must be at least 1 ms, not {} ms", size.count()));
  }
  if (advance.count() < 1 || advance > size) {
    throw TopologyError(
        fmt::format("a window's advance must be from 1 ms to its size ({} ms), not {} ms",
                    size.count(), advance.count()));
  }
}

TimeWindows TimeWindows::grace(Duration period) const {
  if (period.count() < 0) {
    throw TopologyError(fmt::format("a grace period cannot be negative: {} ms", period.count()));
  }
  TimeWindows changed = *this;
  changed.grace_ = period;
  return retention_ ? changed.retention(*retention_) : changed;
}

TimeWindows TimeWindows::retention(Duration period) const {
  if (period < saturating_sum(size_, grace_)) {
    throw TopologyError(fmt::format(
        "a retention of {} ms would forget windows that are still open: it must be at least the "
        "size ({} ms) plus the grace period ({} ms)",
        period.count(), size_.count(), grace_.count()));
  }
  TimeWindows changed = *this;
  changed.retention_ = period;
  return changed;
}

Duration TimeWindows::retention() const {
  return retention_.value_or(saturating_sum(size_, grace_));
}

std::pair<BytesView, Window> detail::split_windowed_key(BytesView bytes, Duration size) {
  if (bytes.size() < sizeof(Timestamp)) {
    throw SerdeError(
        fmt::format("a windowed key has at least 8 bytes, but there are {}", bytes.size()));
  }
  BinaryReader reader(bytes);
  const BytesView key = reader.take(bytes.size() - sizeof(Timestamp));
  return {key, Window::starting_at(reader.get<Timestamp>(), size)};
}

}  // namespace weir
