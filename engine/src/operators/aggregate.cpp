#include <algorithm>

#include "operators/operators.hpp"
#include "operators/stored_table.hpp"
#include "state/window_store.hpp"
#include "support/binary.hpp"

namespace weir {
namespace {

class KeyAggregation final : public StoredTable {
 public:
  KeyAggregation(const OperatorContext& context, const detail::Compute& aggregator)
      : StoredTable(context), aggregator_(aggregator) {}

 private:
  void process(const Message& message) override {
    const std::optional<BytesView> key = encode_key(message);
    if (!key) {
      drop(DropReason::null_key);
    } else if (message.value == nullptr) {
      drop(DropReason::null_value);
    } else {
      fold(*key, message, [&](detail::Slot& row) { aggregator_(message.key, message.value, row); });
    }
  }

  const detail::Compute& aggregator_;
};

class WindowAggregation final : public StoredTable {
 public:
  WindowAggregation(const OperatorContext& context, const detail::Compute& aggregator,
                    detail::CodecPtr inner_key)
      : StoredTable(context),
        aggregator_(aggregator),
        store_(static_cast<WindowStore&>(*context.store)),
        windows_(store_.spec().time_windows()),
        inner_key_(std::move(inner_key)),
        // Named after the store, since a node's generated name shifts more easily.
        stream_time_(context.committed.clock("time:" + store_.spec().name)) {}

 private:
  void process(const Message& message) override {
    if (message.key == nullptr) {
      drop(DropReason::null_key);
      return;
    }
    move_time_to(message.timestamp);
    row_key_.clear();
    inner_key_->encode(message.key, row_key_);
    const std::size_t key_size = row_key_.size();

    const std::int64_t advance = windows_.advance().count();
    const Timestamp last = last_start(message.timestamp);
    const std::int64_t reach = windows_.size().count() - 1 - (message.timestamp - last);
    for (std::int64_t back = std::min(reach, last) / advance; back >= 0; --back) {
      const Window window = Window::starting_at(last - (back * advance), windows_.size());
      // `end` is exclusive, so with no grace a record stamped `end` already closes the window.
      if (window.end <= stream_time_ - windows_.grace().count()) {
        drop(DropReason::window_closed);
        continue;
      }
      row_key_.resize(key_size);
      put_int(row_key_, window.start);
      fold(row_key_, message,
           [&](detail::Slot& row) { aggregator_(message.key, message.value, row); });
    }
  }

  void on_advance(Timestamp time) override {
    StoredTable::on_advance(time);
    move_time_to(time);
  }

  void move_time_to(Timestamp time) {
    stream_time_ = std::max(stream_time_, time);
    store_.advance_to(last_start(time));
  }

  // Of the windows that contain `time`.
  Timestamp last_start(Timestamp time) const { return time - (time % windows_.advance().count()); }

  const detail::Compute& aggregator_;
  WindowStore& store_;
  TimeWindows windows_;
  detail::CodecPtr inner_key_;
  Timestamp& stream_time_;
  Bytes row_key_;
};

}  // namespace

OperatorFactory aggregate_operator(detail::Compute aggregator) {
  return [aggregator = std::move(aggregator)](const OperatorContext& context) {
    return std::make_unique<KeyAggregation>(context, aggregator);
  };
}

OperatorFactory window_aggregate_operator(detail::Compute aggregator, detail::CodecPtr inner_key) {
  return [aggregator = std::move(aggregator),
          inner_key = std::move(inner_key)](const OperatorContext& context) {
    return std::make_unique<WindowAggregation>(context, aggregator, inner_key);
  };
}

}  // namespace weir
