// Each record has a left window, which ends at it, and a right window, which starts just after it
// and exists only once a record falls into it. A new window is seeded from a neighbour that holds
// the same records; a row's timestamp, the latest in it, says which do.
//
// Two kinds of window are kept as private rows. The first is a window whose aggregate is null,
// which has no row in the table. The second is caused by a record whose left window has closed.
// That record still belongs in the open windows that cover it, also in those that are made later:
// the windows that it needs for that seed others, but are withheld until a record that is not late
// falls into them.
#include <algorithm>
#include <ranges>

#include "base/binary.hpp"
#include "base/time.hpp"
#include "operators/aggregations/window_aggregation.hpp"

namespace weir::operators {
namespace {

class SlidingAggregation final : public WindowAggregation {
 public:
  SlidingAggregation(const OperatorContext& context, const WindowFunctions& functions)
      : WindowAggregation(context, functions), aggregate_(store().spec().value) {}

 private:
  // A window as it was before the record.
  struct Neighbour {
    Timestamp start = 0;
    std::optional<Bytes> value;
    Timestamp latest = 0;
    bool withheld = false;
  };
  // Bits of the byte before a private row's value.
  static constexpr std::uint8_t withheld_bit = 1;
  static constexpr std::uint8_t value_bit = 2;

  // A record, and the windows around it in order of their starts.
  struct Arrival {
    BytesView key;
    const Message& message;
    Timestamp time = 0;
    bool late = false;
    std::vector<Neighbour> near;

    const Neighbour* last_starting_by(Timestamp start) const {
      const auto past = std::ranges::upper_bound(near, start, {}, &Neighbour::start);
      return past == near.begin() ? nullptr : &*std::prev(past);
    }
    const Neighbour* find(Timestamp start) const {
      const Neighbour* found = last_starting_by(start);
      return found != nullptr && found->start == start ? found : nullptr;
    }
    // What a new window with this start holds before the record; null if nothing.
    const Neighbour* seed_for(Timestamp start) const {
      const Neighbour* last = last_starting_by(start);
      return last != nullptr && last->latest >= start ? last : nullptr;
    }
  };

  void aggregate(BytesView key, const Message& message) override {
    const Timestamp time = message.timestamp;
    if (drop_if_closed(starting_at(time))) return;
    const Arrival arrival{key, message, time, is_closed(starting_at(store_time_at(time))),
                          windows_near(key, time)};
    if (time < size()) {
      add_early(arrival);
    } else {
      add(arrival);
    }
    if (arrival.late) keep_for_later_windows(arrival);
  }

  std::vector<Neighbour> windows_near(BytesView key, Timestamp time) {
    std::vector<Neighbour> near;
    for (Record& row : store().fetch(key, store_time_at(time) - size(), after(time, Duration(1)))) {
      const Timestamp start = window_of(row.view().key.value_or("")).start;
      if (start >= 0) {
        near.push_back({start, std::move(row.value), row.timestamp});
      } else if (near.empty() || near.back().start != ~start) {
        // A private row is left behind when its window gets a row in the table.
        BinaryReader reader(row.view().value.value_or(""));
        const auto bits = reader.get<std::uint8_t>();
        near.push_back({~start, std::nullopt, row.timestamp, (bits & withheld_bit) != 0});
        if ((bits & value_bit) != 0) near.back().value = reader.rest();
      }
    }
    return near;
  }

  // Here and in add_early(), the updates come in Kafka Streams' order.
  void add(const Arrival& arrival) {
    const Timestamp start = arrival.time - size();
    for (const Neighbour& existing : std::views::reverse(arrival.near)) {
      if (existing.start >= start && existing.start <= arrival.time)
        add_to_existing(arrival, existing);
    }
    const Neighbour* left = arrival.find(start);
    // An earlier record at this time has made every window that this one would.
    if (left != nullptr && !left->withheld && left->latest >= arrival.time) return;
    open_right_window_of_previous(arrival);
    // It can be the same window that was just opened, which must not get the record twice.
    if (left == nullptr || (left->withheld && arrival.late))
      add_to(arrival, start, arrival.seed_for(start));
    copy_own_right_window(arrival);
  }

  // Windows never start before 0, so such records all share the left window [0, size].
  void add_early(const Arrival& arrival) {
    for (const Neighbour& existing : arrival.near) {
      if (existing.start > 0 && existing.start <= arrival.time) add_to_existing(arrival, existing);
    }
    copy_own_right_window(arrival);
    open_right_window_of_previous(arrival);
    add_to(arrival, 0, arrival.find(0));
  }

  void add_to_existing(const Arrival& arrival, const Neighbour& existing) {
    if (existing.withheld && arrival.late) {
      add_and_withhold(arrival, existing.start, &existing);
    } else {
      add_to(arrival, existing.start, &existing);
    }
  }

  void open_right_window_of_previous(const Arrival& arrival) {
    const Neighbour* previous = nullptr;
    for (const Neighbour& each : arrival.near) {
      if (each.latest < arrival.time && (previous == nullptr || each.latest > previous->latest))
        previous = &each;
    }
    if (previous == nullptr) return;
    const Window window = starting_at(previous->latest + 1);
    if (window.end < arrival.time || arrival.find(window.start) != nullptr) return;
    if (previous->withheld && arrival.late) {
      add_and_withhold(arrival, window.start, nullptr);
    } else {
      add_to(arrival, window.start, nullptr);
    }
  }

  void copy_own_right_window(const Arrival& arrival) {
    if (arrival.time == never) return;
    const Timestamp start = arrival.time + 1;
    const Neighbour* seed = arrival.seed_for(start);
    if (seed == nullptr || seed->start == start) return;
    const bool withheld = std::ranges::none_of(arrival.near, [&](const Neighbour& each) {
      return !each.withheld && each.latest >= start;
    });
    if (withheld || !seed->value) {
      keep_privately(arrival, start, seed->value, seed->latest, withheld);
      return;
    }
    replace(open_row(arrival.key, starting_at(start)), {.value = aggregate_.decode(seed->value),
                                                        .timestamp = seed->latest,
                                                        .origin = arrival.message.origin});
  }

  // A closed window cannot take the record, so it must not be the seed of an open one.
  void keep_for_later_windows(const Arrival& arrival) {
    const Timestamp start = last_closed_end() + 1 - size();
    if (store().fetch(arrival.key, start, start).empty())
      add_and_withhold(arrival, start, arrival.seed_for(start));
  }

  // Makes the window hold the record, and those that `seed` holds.
  void add_to(const Arrival& arrival, Timestamp start, const Neighbour* seed) {
    if (drop_if_closed(starting_at(start))) return;
    const Message& record = arrival.message;
    const Message cause{.timestamp = latest_in(arrival, seed), .origin = record.origin};
    bool is_null = false;
    fold_seeded(open_row(arrival.key, starting_at(start)), cause, value_of(seed),
                [&](detail::Slot& row) {
                  functions().aggregator(record.key, record.value, row);
                  is_null = row.get() == nullptr;
                });
    if (is_null) keep_privately(arrival, start, std::nullopt, cause.timestamp, false);
  }

  void add_and_withhold(const Arrival& arrival, Timestamp start, const Neighbour* seed) {
    if (is_closed(starting_at(start))) return;
    aggregate_.decode(value_of(seed));
    functions().aggregator(arrival.message.key, arrival.message.value, aggregate_.slot());
    keep_privately(arrival, start, aggregate_.encode(aggregate_.slot().get()),
                   latest_in(arrival, seed), true);
  }

  void keep_privately(const Arrival& arrival, Timestamp start, std::optional<BytesView> value,
                      Timestamp latest, bool withheld) {
    const Bytes row_key = row_key_of(arrival.key, starting_at(start));
    Bytes bytes = big_endian<std::uint8_t>((withheld ? withheld_bit : 0) | (value ? value_bit : 0));
    store().put(store().toggle_private(row_key), bytes.append(value.value_or("")), latest, {});
  }

  static Timestamp latest_in(const Arrival& arrival, const Neighbour* seed) {
    return seed == nullptr ? arrival.time : std::max(arrival.time, seed->latest);
  }
  static std::optional<BytesView> value_of(const Neighbour* seed) {
    return seed == nullptr ? std::nullopt : std::optional<BytesView>(seed->value);
  }

  std::int64_t size() const { return windows().size().count(); }
  Window starting_at(Timestamp start) const { return detail::window_at(start, windows().size()); }
  Timestamp store_time_at(Timestamp time) const override {
    return std::max<Timestamp>(time - size(), 0);
  }

  Coder aggregate_;
};

}  // namespace

OperatorFactory sliding_aggregate_operator(WindowFunctions functions) {
  return factory_of<SlidingAggregation>(std::move(functions));
}

}  // namespace weir::operators
