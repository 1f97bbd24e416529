#include <fmt/format.h>

#include <algorithm>

#include "base/time.hpp"
#include "operators/operators.hpp"
#include "operators/stream_time.hpp"
#include "operators/table_watchers.hpp"
#include "state/row_store.hpp"
#include "state/stores/suppress_buffer.hpp"

namespace weir::operators {
namespace {

bool has_cached_update(state::RowStore& rows, BytesView key) {
  const auto copy_of = [](const std::optional<state::Row>& row) {
    return row ? std::pair(Bytes(row->value), row->timestamp) : std::pair(Bytes(), no_timestamp);
  };
  const auto newest = copy_of(rows.get(key));
  return newest != copy_of(rows.get_flushed(key));
}

// Holds each key's latest update until this node's own stream time closes its window, or passes its
// time limit.
class Suppress final : public Operator {
 public:
  Suppress(const OperatorContext& context, const detail::Suppression& how)
      : Operator(context),
        how_(how),
        buffer_(static_cast<state::SuppressBuffer&>(*context.store)),
        watchers_(buffer_.spec()),
        stream_time_(context, buffer_.spec().name),
        key_(buffer_.spec().key),
        value_(buffer_.spec().value),
        old_value_(buffer_.spec().value) {
    if (!how.time_limit) find_delays_upstream();
  }

  // A lookup sees the last value that was forwarded, not the one that is held.
  TableView make_view() const override {
    return [&buffer = buffer_, rows = view_of(context().spec.parents.front()),
            keys = Coder(buffer_.spec().key),
            values = Coder(buffer_.spec().value)](const void* key, Lookup /*how*/) mutable {
      const state::HeldUpdate* held = buffer.find(keys.encode(key).value_or(""));
      return held == nullptr ? rows(key, {}) : FoundRow{values.decode(held->prior_value)};
    };
  }

  void add_watcher(TableWatcher& watcher) override { watchers_.add(watcher); }

  // A buffer time is a window's end, or a timestamp in that window.
  Timestamp first_window_end_to_come() const override {
    const auto first = buffer_.first();
    return std::min(first ? first->first : never, Operator::first_window_end_to_come());
  }

 private:
  // A store between the aggregation and this node.
  struct Delay {
    state::StateStore* store;
    Coder key;
  };

  // A suppress with a time limit lets later updates overtake a window's last one, and so does a
  // cache behind it.
  void find_delays_upstream() {
    const std::vector<NodeSpec>& nodes = context().task.layout.graph().nodes;
    std::size_t up_to_time_limit = 0;
    for (NodeId id = context().spec.parents.front(); nodes[id].kind != NodeKind::window_aggregate;
         id = nodes[id].parents.front()) {
      state::StateStore* store = store_of(id);
      if (store == nullptr) continue;
      delays_.push_back({store, Coder(store->spec().key)});
      if (nodes[id].kind == NodeKind::suppress && !store->spec().windows)
        up_to_time_limit = delays_.size();
    }
    while (delays_.size() > up_to_time_limit) delays_.pop_back();
  }

  bool awaits_update(BytesView held_key) {
    if (delays_.empty() || !buffer_.find(held_key)->value) return false;
    const void* key = key_.decode(held_key);
    return std::ranges::any_of(delays_, [&](Delay& delay) {
      const BytesView bytes = delay.key.encode(key).value_or("");
      if (delay.store->spec().kind == StoreKind::suppress_buffer)
        return static_cast<state::SuppressBuffer*>(delay.store)->find(bytes) != nullptr;
      return has_cached_update(*static_cast<state::RowStore*>(delay.store), bytes);
    });
  }

  void process(const Message& message) override {
    const BytesView key = key_.encode(message.key).value_or("");
    const Origin& origin = *message.origin;
    buffer_.hold(key, {.buffer_time = how_.time_limit ? message.timestamp : window_end(key),
                       .timestamp = message.timestamp,
                       .old_value = std::optional<Bytes>(old_value_.encode(message.old_value)),
                       .value = std::optional<Bytes>(value_.encode(message.value)),
                       .topic = std::string(origin.topic),
                       .partition = origin.partition,
                       .offset = origin.offset,
                       .headers = Headers(origin.headers.begin(), origin.headers.end())});
    stream_time_.note_record(message.timestamp);
    release_due();
    enforce_bounds();
  }

  Timestamp window_end(BytesView key) const {
    return detail::split_windowed_key(key, buffer_.spec().time_windows().key_size()).second.end;
  }

  bool full() const {
    return buffer_.size() > how_.max_records.value_or(buffer_.size()) ||
           buffer_.bytes() > how_.max_bytes.value_or(buffer_.bytes());
  }

  void enforce_bounds() {
    if (how_.shut_down_when_full && full()) {
      throw BufferFull(
          fmt::format("suppress '{}' holds {} records of {} bytes, which is more than its bound, "
                      "and is set to shut down then",
                      context().spec.name, buffer_.size(), buffer_.bytes()));
    }
    while (full() && release_first(never)) {
    }
  }

  void on_advance(Timestamp time) override {
    stream_time_.advance(time);
    release_due();
  }

  Holding holding() const override {
    const auto first = buffer_.first();
    if (how_.time_limit) return {first ? first->first : never};
    const Timestamp open = first_open_timestamp(buffer_.spec().time_windows(), stream_time_.now());
    return {buffer_.size() > 0 ? open : never, open};
  }

  void release_due() {
    const Timestamp now = stream_time_.now();
    const Timestamp limit = how_.time_limit ? now - how_.time_limit->count()
                                            : buffer_.spec().time_windows().last_closed_end(now);
    while (release_first(limit)) {
    }
  }

  // False if no update has a buffer time of at most `limit`.
  bool release_first(Timestamp limit) {
    const auto first = buffer_.first();
    if (!first || first->first > limit) return false;
    if (or_fail({}, [&] { return awaits_update(first->second); })) {
      buffer_.set_first_aside();
      return true;
    }
    or_fail({}, [&] { watchers_.before_update(first->second, first->first, {}); });
    const auto [key, update] = buffer_.release_first();
    // A cache downstream keeps the origin, so its topic must outlive the update.
    const Origin origin{*topics_.insert(update.topic).first, update.partition, update.offset,
                        update.headers};
    try {
      // Nothing was ever sent for a window, so there is nothing to delete.
      if (update.value || how_.time_limit) {
        // Downstream has seen none of the values that were held.
        const void* old_value =
            context().spec.sends_old_values ? old_value_.decode(update.prior_value) : nullptr;
        forward(
            {key_.decode(key), value_.decode(update.value), old_value, update.timestamp, &origin});
      }
      watchers_.after_update(origin);
    } catch (...) {
      fail(origin);
    }
    return true;
  }

  const detail::Suppression& how_;
  state::SuppressBuffer& buffer_;
  TableWatchers watchers_;
  StreamTime stream_time_;
  Coder key_;
  Coder value_;
  Coder old_value_;
  std::vector<Delay> delays_;
  std::set<std::string> topics_;
};

}  // namespace

OperatorFactory suppress_operator(detail::Suppression how) {
  return factory_of<Suppress>(std::move(how));
}

}  // namespace weir::operators
