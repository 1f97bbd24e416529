// Each record has a left window, which ends at it, and a right window, which starts just after it
// and exists only once a record falls into it. A new window is seeded from a neighbour that holds
// the same records; a row's timestamp, the latest in it, says which do.
#include <algorithm>
#include <ranges>

#include "operators/window_aggregation.hpp"
#include "support/time.hpp"

namespace weir {
namespace {

class SlidingAggregation final : public WindowAggregation {
 public:
  SlidingAggregation(const OperatorContext& context, const WindowFunctions& functions)
      : WindowAggregation(context, functions), copied_value_(store().spec().value) {}

 private:
  // A window as it was before the record.
  struct Neighbour {
    Window window;
    Bytes value;
    Timestamp latest = 0;
  };
  using Neighbours = std::vector<Neighbour>;

  void aggregate(BytesView key, const Message& message) override {
    const Timestamp time = message.timestamp;
    if (is_closed(starting_at(time))) {
      miss_window();
      return;
    }
    Neighbours near;
    const Timestamp from = std::max<Timestamp>(time - size(), 0) - size();
    for (Record& row : store().fetch(key, from, after(time, Duration(1)))) {
      near.push_back({window_of(row.view().key.value_or("")), std::move(row.value).value_or(""),
                      row.timestamp});
    }
    if (time < size()) {
      add_early(key, message, near);
    } else {
      add(key, message, near);
    }
  }

  void add(BytesView key, const Message& message, const Neighbours& near) {
    const Timestamp time = message.timestamp;
    for (const Neighbour& existing : std::views::reverse(near)) {
      if (existing.window.start <= time && existing.window.end >= time)
        add_to(key, existing.window, message);
    }

    const Neighbour* left = find(near, time - size());
    // An earlier record at this time has made every window that this one would.
    if (left != nullptr && left->latest >= time) return;
    // Both know the previous record, unless it came too late for its own left window. Kafka Streams
    // then goes by the earlier one.
    const Neighbour* earlier = last_starting_by(near, time - size() - 1);
    const Neighbour* before = earlier != nullptr ? earlier : left;
    if (before != nullptr) open_right_window_of(before->latest, key, message, near);
    if (left == nullptr) {
      const bool seeded = before != nullptr && before->latest >= time - size();
      // It can be the very window that was just opened, which must not get the record twice.
      create(key, starting_at(time - size()), message,
             seeded ? std::optional<BytesView>(before->value) : std::nullopt);
    }
    copy_own_right_window(key, message, near);
  }

  // Windows never start before 0, so such records all share the left window [0, size].
  void add_early(BytesView key, const Message& message, const Neighbours& near) {
    for (const Neighbour& existing : near) {
      if (existing.window.start > 0 && existing.window.start <= message.timestamp)
        add_to(key, existing.window, message);
    }
    copy_own_right_window(key, message, near);
    if (const Neighbour* first = find(near, 0);
        first != nullptr && first->latest < message.timestamp) {
      open_right_window_of(first->latest, key, message, near);
    }
    add_to(key, starting_at(0), message);
  }

  void open_right_window_of(Timestamp previous, BytesView key, const Message& message,
                            const Neighbours& near) {
    const Window window = starting_at(after(previous, Duration(1)));
    if (window.end >= message.timestamp && find(near, window.start) == nullptr)
      add_to(key, window, message);
  }

  void copy_own_right_window(BytesView key, const Message& message, const Neighbours& near) {
    const Neighbour* last = last_starting_by(near, message.timestamp);
    if (last == nullptr || last->latest <= message.timestamp ||
        find(near, message.timestamp + 1) != nullptr)
      return;
    replace(open_row(key, starting_at(message.timestamp + 1)),
            {.value = copied_value_.decode(last->value),
             .timestamp = last->latest,
             .origin = message.origin});
  }

  static const Neighbour* last_starting_by(const Neighbours& near, Timestamp start) {
    const auto past = std::ranges::upper_bound(
        near, start, {}, [](const Neighbour& each) { return each.window.start; });
    return past == near.begin() ? nullptr : &*std::prev(past);
  }
  static const Neighbour* find(const Neighbours& near, Timestamp start) {
    const Neighbour* found = last_starting_by(near, start);
    return found != nullptr && found->window.start == start ? found : nullptr;
  }

  std::int64_t size() const { return windows().size().count(); }
  Window starting_at(Timestamp start) const { return Window::starting_at(start, windows().size()); }
  Timestamp store_time_at(Timestamp time) const override {
    return std::max<Timestamp>(time - size(), 0);
  }

  Coder copied_value_;
};

}  // namespace

std::unique_ptr<Operator> make_sliding_aggregation(const OperatorContext& context,
                                                   const WindowFunctions& functions) {
  return std::make_unique<SlidingAggregation>(context, functions);
}

}  // namespace weir
