#include "weir/windows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/binary.hpp"
#include "base/time.hpp"

namespace weir {

Window detail::window_at(Timestamp start, Duration size) { return {start, after(start, size)}; }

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
  constexpr std::int64_t most_windows = 100'000;
  if (const std::int64_t windows = ((size.count() - 1) / advance.count()) + 1;
      windows > most_windows) {
    throw TopologyError(
        fmt::format("a size of {} ms and an advance of {} ms put each record in {} windows, more "
                    "than the limit of {}. Check the unit of the advance, or use sliding windows",
                    size.count(), advance.count(), windows, most_windows));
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

TimeWindows::TimeWindows(detail::WindowKind kind, Duration size)
    : kind_(kind), size_(size), advance_(1) {
  if (size.count() < (kind == detail::WindowKind::session ? 1 : 0)) {
    throw TopologyError(fmt::format("{} ms is too short for a window's {}", size.count(),
                                    kind == detail::WindowKind::session ? "gap" : "size"));
  }
}

TimeWindows TimeWindows::retention(Duration period) const {
  if (period < least_retention()) {
    throw TopologyError(
        fmt::format("a retention of {} ms would forget windows that are still open: with this size "
                    "and grace period it must be at least {} ms",
                    period.count(), least_retention().count()));
  }
  TimeWindows changed = *this;
  changed.retention_ = period;
  return changed;
}

TimeWindows TimeWindows::emit(EmitStrategy when) const {
  TimeWindows changed = *this;
  changed.emit_ = when;
  return changed;
}

Duration TimeWindows::retention() const { return retention_.value_or(least_retention()); }

detail::WindowSpec detail::WindowSpec::for_processor() const {
  WindowSpec changed = *this;
  changed.for_processor_ = true;
  return changed;
}

// Sliding, session and join windows include their end, so a row is still needed in the millisecond
// in which the least retention is over.
Duration detail::WindowSpec::expires_after() const {
  if (kind_ == detail::WindowKind::aligned || for_processor_) return retention();
  return std::max(retention(), saturating_sum(least_retention(), Duration(1)));
}

// A new sliding window starts as a copy of one that can begin a whole size before it.
Duration TimeWindows::least_retention() const {
  return saturating_sum(kind_ == detail::WindowKind::sliding ? saturating_sum(size_, size_) : size_,
                        grace_);
}

Timestamp detail::WindowSpec::last_closed_end(Timestamp stream_time) const {
  if (kind_ == detail::WindowKind::aligned) return stream_time - grace_.count();
  // These ends are inclusive, and a session can still grow for a gap after its end.
  const Duration wait =
      kind_ == detail::WindowKind::session ? saturating_sum(grace_, size_) : grace_;
  return std::max<Timestamp>(stream_time - wait.count(), 0) - 1;
}

void detail::append_window(Window window, Duration size, Bytes& out) {
  if (size == variable_size) put_int(out, window.end);
  put_int(out, window.start);
}

std::pair<BytesView, Window> detail::split_windowed_key(BytesView bytes, Duration size) {
  const std::size_t window_bytes = (size == variable_size ? 2 : 1) * sizeof(Timestamp);
  if (bytes.size() < window_bytes) {
    throw SerdeError(fmt::format("a windowed key has at least {} bytes, but there are {}",
                                 window_bytes, bytes.size()));
  }
  BinaryReader reader(bytes);
  const BytesView key = reader.take(bytes.size() - window_bytes);
  const auto first = reader.get<Timestamp>();
  return {key, size == variable_size ? Window{reader.get<Timestamp>(), first}
                                     : detail::window_at(first, size)};
}

}  // namespace weir
