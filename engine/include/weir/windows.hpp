// Time windows, and the keys of windowed results.
#pragma once

#include <compare>
#include <optional>
#include <utility>

#include "weir/serde.hpp"
#include "weir/types.hpp"

namespace weir {

// From `start` up to, but not including, `end`.
struct Window {
  Timestamp start = 0;
  Timestamp end = 0;

  // The end stops at the largest Timestamp.
  static Window starting_at(Timestamp start, Duration size);

  auto operator<=>(const Window&) const = default;
};

template <class K>
struct Windowed {
  K key;
  Window window;

  auto operator<=>(const Windowed&) const = default;
};

// Windows of one size, aligned to the epoch. Wrong durations throw TopologyError.
class TimeWindows {
 public:
  explicit TimeWindows(Duration size) : TimeWindows(size, size) {}
  // A window starts every `advance`, so with less than `size` they overlap.
  TimeWindows(Duration size, Duration advance);

  // How far stream time may pass a window's end before the window closes. The default is none.
  [[nodiscard]] TimeWindows grace(Duration period) const;
  // How long the store keeps a window, from its start: at least, and by default, size plus grace.
  [[nodiscard]] TimeWindows retention(Duration period) const;

  Duration size() const { return size_; }
  Duration advance() const { return advance_; }
  Duration grace() const { return grace_; }
  Duration retention() const;

 private:
  Duration size_;
  Duration advance_;
  Duration grace_{0};
  std::optional<Duration> retention_;
};

inline TimeWindows tumbling(Duration size) { return TimeWindows(size); }
inline TimeWindows hopping(Duration size, Duration advance) { return {size, advance}; }

namespace detail {

// Splits a windowed key into the inner key's bytes and the window.
std::pair<BytesView, Window> split_windowed_key(BytesView bytes, Duration size);

}  // namespace detail

// The bytes of Java's TimeWindowedSerializer: the key, then the window's start.
template <class K>
Serde<Windowed<K>> windowed_serde(const Serde<K>& inner, Duration size) {
  Format format = inner.format();
  format.window_sizes.push_back(size);
  return {[inner](const Windowed<K>& windowed, Bytes& out) {
            inner.codec()->encode(&windowed.key, out);
            detail::append_big_endian(static_cast<std::uint64_t>(windowed.window.start), 8, out);
          },
          [inner, size](BytesView bytes) {
            const auto [key, window] = detail::split_windowed_key(bytes, size);
            return Windowed<K>{inner.deserialize(key), window};
          },
          std::move(format)};
}

}  // namespace weir
