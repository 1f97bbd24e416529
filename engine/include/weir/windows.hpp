// Time windows, and the keys of windowed results.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <utility>

#include "weir/serde.hpp"
#include "weir/types.hpp"

namespace weir {

// The end is excluded in tumbling and hopping windows, and included in sliding and session windows.
struct Window {
  Timestamp start = 0;
  Timestamp end = 0;

  auto operator<=>(const Window&) const = default;
};

template <class K>
struct Windowed {
  K key;
  Window window;

  auto operator<=>(const Windowed&) const = default;
};

// Whether a windowed aggregation sends each update, or only each window's result when it closes.
enum class EmitStrategy : bool { on_update, on_close };

namespace detail {
// A processor chooses the starts of `free` windows itself.
enum class WindowKind : std::uint8_t { aligned, sliding, session, join, free };
class WindowSpec;
}  // namespace detail

// Tumbling, hopping or sliding windows. A wrong duration throws TopologyError.
class TimeWindows {
 public:
  explicit TimeWindows(Duration size) : TimeWindows(size, size) {}
  // A window starts every `advance`, so with less than `size` they overlap.
  TimeWindows(Duration size, Duration advance);

  // How far stream time may pass a window's end before the window closes. The default is none.
  [[nodiscard]] TimeWindows grace(Duration period) const;
  // How long the store keeps a window: at least, and by default, size plus grace, with a sliding
  // window's size taken twice. A window is always kept while a record that is not late needs it.
  [[nodiscard]] TimeWindows retention(Duration period) const;

  [[nodiscard]] TimeWindows emit(EmitStrategy when) const;

  Duration size() const { return size_; }
  Duration advance() const { return advance_; }
  Duration grace() const { return grace_; }
  Duration retention() const;
  EmitStrategy emit() const { return emit_; }

 private:
  friend class detail::WindowSpec;

  TimeWindows(detail::WindowKind kind, Duration size);
  Duration least_retention() const;

  detail::WindowKind kind_ = detail::WindowKind::aligned;
  EmitStrategy emit_ = EmitStrategy::on_update;
  bool for_processor_ = false;
  Duration size_;
  Duration advance_;
  Duration grace_{0};
  std::optional<Duration> retention_;
};

namespace detail {

// TimeWindows with what the engine needs to know about them.
class WindowSpec : public TimeWindows {
 public:
  WindowSpec(const TimeWindows& windows) : TimeWindows(windows) {}
  // The size of a session is its gap.
  WindowSpec(WindowKind kind, Duration size) : TimeWindows(kind, size) {}

  WindowKind kind() const { return kind_; }
  // The size as it appears in Format::window_sizes.
  Duration key_size() const { return kind_ == WindowKind::session ? variable_size : size_; }
  // For a processor's store, whose rows expire exactly at the retention: no operator needs them
  // longer.
  [[nodiscard]] WindowSpec for_processor() const;
  // How far behind its store's time a row expires.
  Duration expires_after() const;
  // A window has closed once its end is at most this.
  Timestamp last_closed_end(Timestamp stream_time) const;
};

// The end is capped at the largest Timestamp.
Window window_at(Timestamp start, Duration size);
void append_window(Window window, Duration size, Bytes& out);
// Splits a windowed key into the inner key's bytes and the window.
std::pair<BytesView, Window> split_windowed_key(BytesView bytes, Duration size);

}  // namespace detail

inline TimeWindows tumbling(Duration size) { return TimeWindows(size); }
inline TimeWindows hopping(Duration size, Duration advance) { return {size, advance}; }

// A window for each set of a key's records that lie at most `difference` apart.
inline TimeWindows sliding(Duration difference) {
  return detail::WindowSpec(detail::WindowKind::sliding, difference);
}

// Runs of a key's records with at most `gap` between neighbours. The options are those of
// TimeWindows.
class SessionWindows {
 public:
  explicit SessionWindows(Duration gap) : inner_(detail::WindowKind::session, gap) {}

  [[nodiscard]] SessionWindows grace(Duration period) const {
    return SessionWindows(inner_.grace(period));
  }
  [[nodiscard]] SessionWindows retention(Duration period) const {
    return SessionWindows(inner_.retention(period));
  }
  [[nodiscard]] SessionWindows emit(EmitStrategy when) const {
    return SessionWindows(inner_.emit(when));
  }

 private:
  friend struct detail::Access;

  explicit SessionWindows(const TimeWindows& windows) : inner_(windows) {}

  detail::WindowSpec inner_;
};

inline SessionWindows session(Duration gap) { return SessionWindows(gap); }

// Two records are joined if left - before <= right <= left + after, by their timestamps. One of the
// two may be negative, which shifts the window: {-5s, 20s} is from 5 to 20 s after the left record.
struct JoinWindows {
  Duration before{0};
  Duration after = before;
  // How much longer a record waits for a partner that is late.
  Duration grace{0};
};

// The bytes of Java's TimeWindowedSerializer or, for `variable_size`, its
// SessionWindowedSerializer.
template <class K>
Serde<Windowed<K>> windowed_serde(const Serde<K>& inner, Duration size) {
  detail::require_owning(detail::codec_of(inner), "a window's key");
  Format format = inner.format();
  format.window_sizes.push_back(size);
  return {[inner, size](const Windowed<K>& windowed, Bytes& out, const SerdeContext& context) {
            detail::codec_of(inner)->encode(&windowed.key, out, context);
            detail::append_window(windowed.window, size, out);
          },
          [inner, size](BytesView bytes, const SerdeContext& context) {
            const auto [key, window] = detail::split_windowed_key(bytes, size);
            return Windowed<K>{inner.deserialize(key, context), window};
          },
          std::move(format)};
}

}  // namespace weir
