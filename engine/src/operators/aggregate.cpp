#include <algorithm>

#include "operators/operator.hpp"
#include "operators/operators.hpp"
#include "state/window_store.hpp"
#include "support/binary.hpp"

namespace weir {
namespace {

// Folds records into the rows of a store, and forwards each row's updates as they leave its cache.
class Aggregation : public Operator {
 protected:
  Aggregation(const OperatorContext& context, const detail::Compute& aggregator)
      : Operator(context),
        aggregator_(aggregator),
        rows_(static_cast<RowStore&>(*context.store)),
        key_(rows_.spec().key),
        value_(rows_.spec().value),
        old_value_(rows_.spec().value) {
    rows_.on_flush([this](const RowStore::Update& update) { forward_flushed(update); },
                   context.spec.sends_old_values);
  }

  void fold(BytesView row_key, const Message& message) {
    const std::optional<Row> row = rows_.get(row_key);
    const std::optional<BytesView> before = row ? std::optional(row->value) : std::nullopt;
    const Timestamp timestamp = std::max(message.timestamp, row ? row->timestamp : no_timestamp);
    const void* old_value = rows_.cached() ? nullptr : decode_old(before);

    value_.decode(before);
    aggregator_(message.key, message.value, value_.slot());
    const void* value = value_.slot().get();
    if (rows_.put(row_key, value_.encode(value), timestamp, *message.origin)) {
      forward({key_.decode(row_key), value, old_value, timestamp, message.origin});
    }
  }

  // Updates from before the advance must reach the nodes downstream before it does.
  void on_advance(Timestamp /*time*/) override { rows_.flush_cache(); }

 private:
  void forward_flushed(const RowStore::Update& update) {
    try {
      forward({key_.decode(update.key), value_.decode(update.value), decode_old(update.old_value),
               update.timestamp, &update.origin});
    } catch (...) {
      fail(update.origin);
    }
  }

  const void* decode_old(std::optional<BytesView> bytes) {
    return context().spec.sends_old_values ? old_value_.decode(bytes) : nullptr;
  }

  const detail::Compute& aggregator_;
  RowStore& rows_;
  Coder key_;
  Coder value_;
  Coder old_value_;
};

class KeyAggregation final : public Aggregation {
 public:
  KeyAggregation(const OperatorContext& context, const detail::Compute& aggregator)
      : Aggregation(context, aggregator), key_(context.store->spec().key) {}

 private:
  void process(const Message& message) override {
    const std::optional<BytesView> key = key_.encode(message.key);
    if (!key) {
      drop(DropReason::null_key);
    } else if (message.value == nullptr) {
      drop(DropReason::null_value);
    } else {
      fold(*key, message);
    }
  }

  Coder key_;
};

class WindowAggregation final : public Aggregation {
 public:
  WindowAggregation(const OperatorContext& context, const detail::Compute& aggregator,
                    detail::CodecPtr inner_key)
      : Aggregation(context, aggregator),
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
    const Window window = window_containing(message.timestamp);
    // `end` is exclusive, so with no grace a record stamped `end` already closes the window.
    if (window.end <= stream_time_ - windows_.grace().count()) {
      drop(DropReason::window_closed);
      return;
    }
    row_key_.clear();
    inner_key_->encode(message.key, row_key_);
    put_int(row_key_, window.start);
    fold(row_key_, message);
  }

  void on_advance(Timestamp time) override {
    Aggregation::on_advance(time);
    move_time_to(time);
  }

  void move_time_to(Timestamp time) {
    stream_time_ = std::max(stream_time_, time);
    store_.advance_to(window_containing(time).start);
  }

  Window window_containing(Timestamp time) const {
    return Window::starting_at(time - (time % windows_.size().count()), windows_.size());
  }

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
