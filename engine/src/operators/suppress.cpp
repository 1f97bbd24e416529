#include <algorithm>

#include "operators/operator.hpp"
#include "operators/operators.hpp"
#include "state/suppress_buffer.hpp"

namespace weir {
namespace {

// Holds each window's latest update until this node's own stream time closes the window.
class Suppress final : public Operator {
 public:
  explicit Suppress(const OperatorContext& context)
      : Operator(context),
        buffer_(static_cast<SuppressBuffer&>(*context.store)),
        windows_(buffer_.spec().time_windows()),
        stream_time_(context.committed.clock("time:" + buffer_.spec().name)),
        key_(buffer_.spec().key),
        value_(buffer_.spec().value),
        old_value_(buffer_.spec().value) {}

 private:
  void process(const Message& message) override {
    const BytesView key = key_.encode(message.key).value_or("");
    const Origin& origin = *message.origin;
    buffer_.hold(key, {.buffer_time = detail::split_windowed_key(key, windows_.size()).second.end,
                       .timestamp = message.timestamp,
                       .old_value = std::optional<Bytes>(old_value_.encode(message.old_value)),
                       .value = std::optional<Bytes>(value_.encode(message.value)),
                       .topic = std::string(origin.topic),
                       .partition = origin.partition,
                       .offset = origin.offset,
                       .headers = Headers(origin.headers.begin(), origin.headers.end())});
    on_advance(message.timestamp);
  }

  void on_advance(Timestamp time) override {
    stream_time_ = std::max(stream_time_, time);
    while (const auto due = buffer_.release_up_to(stream_time_ - windows_.grace().count())) {
      // Nothing was ever sent for this window, so there is nothing to delete.
      if (due->second.value) emit(due->first, due->second);
    }
  }

  void emit(BytesView key, const HeldUpdate& update) {
    // A cache downstream keeps the origin, so its topic must outlive the update.
    const Origin origin{*topics_.insert(update.topic).first, update.partition, update.offset,
                        update.headers};
    try {
      const void* old_value =
          context().spec.sends_old_values ? old_value_.decode(update.old_value) : nullptr;
      forward(
          {key_.decode(key), value_.decode(update.value), old_value, update.timestamp, &origin});
    } catch (...) {
      fail(origin);
    }
  }

  SuppressBuffer& buffer_;
  TimeWindows windows_;
  Timestamp& stream_time_;
  Coder key_;
  Coder value_;
  Coder old_value_;
  std::set<std::string> topics_;
};

}  // namespace

OperatorFactory suppress_operator() {
  return [](const OperatorContext& context) { return std::make_unique<Suppress>(context); };
}

}  // namespace weir
