#include "operators/window_aggregation.hpp"

#include <algorithm>

namespace weir {

WindowAggregation::WindowAggregation(const OperatorContext& context,
                                     const WindowFunctions& functions)
    : StoredTable(context, functions.initializer),
      functions_(functions),
      store_(static_cast<WindowStore&>(*context.store)),
      windows_(store_.spec().time_windows()),
      // Named after the store, since a node's generated name shifts more easily.
      stream_time_(context.committed.clock("time:" + store_.spec().name)),
      inner_key_(context.layout.in_store(store_.id(), detail::Part::key, store_.spec().inner_key)),
      closed_key_(store_.spec().key),
      closed_value_(store_.spec().value) {}

// A result is committed with the time that closed its window, so the closed ones have all been
// sent.
void WindowAggregation::start() {
  if (windows_.emit() != EmitStrategy::on_close) return;
  for (const Record& row : store_.entries()) {
    const auto [key, window] =
        detail::split_windowed_key(row.view().key.value_or(""), windows_.key_size());
    if (!is_closed(window)) open_row(key, window);
  }
}

void WindowAggregation::process(const Message& message) {
  const std::optional<BytesView> key = inner_key_.encode(message.key);
  if (!key || (message.value == nullptr && windows_.kind() == detail::WindowKind::sliding)) {
    drop(key ? DropReason::null_value : DropReason::null_key);
    return;
  }
  stream_time_ = std::max(stream_time_, message.timestamp);
  note_lateness(stream_time_, message.timestamp);
  missed_ = false;
  try {
    aggregate(*key, message);
  } catch (...) {
    // The windows that its time has closed must still be sent.
    fail_or_skip(*message.origin, stream_time_);
  }
  if (missed_) forward_late(message);
  send_closed(*message.origin);
}

void WindowAggregation::on_advance(Timestamp time) {
  StoredTable::on_advance(time);
  stream_time_ = std::max(stream_time_, time);
  store_.advance_to(store_time_at(time));
  send_closed({});
}

Bytes WindowAggregation::open_row(BytesView key, Window window) {
  Bytes row_key(key);
  detail::append_window(window, windows_.key_size(), row_key);
  if (windows_.emit() == EmitStrategy::on_close) open_.emplace(window.end, window.start, key);
  return row_key;
}

void WindowAggregation::miss_window() {
  missed_ = true;
  drop(diverts_late() ? DropReason::diverted_as_late : DropReason::window_closed, stream_time_);
}

bool WindowAggregation::drop_if_closed(Window window) {
  if (is_closed(window)) miss_window();
  return is_closed(window);
}

void WindowAggregation::add_to(BytesView key, Window window, const Message& message) {
  if (drop_if_closed(window)) return;
  fold(open_row(key, window), message,
       [&](detail::Slot& row) { functions_.aggregator(message.key, message.value, row); });
}

void WindowAggregation::create(BytesView key, Window window, const Message& message,
                               std::optional<BytesView> seed) {
  if (drop_if_closed(window)) return;
  fold_afresh(open_row(key, window), message, seed,
              [&](detail::Slot& row) { functions_.aggregator(message.key, message.value, row); });
}

void WindowAggregation::publish(BytesView row_key, const Message& update) {
  if (windows_.emit() == EmitStrategy::on_update) forward(result(row_key, update));
}

// One record can both close a window and make it expire, so this reads past expiry.
void WindowAggregation::send_closed(const Origin& origin) {
  while (!open_.empty() && is_closed({.end = std::get<0>(*open_.begin())})) {
    auto [end, start, row_key] = std::move(open_.extract(open_.begin()).value());
    detail::append_window({start, end}, windows_.key_size(), row_key);
    const std::optional<Row> row = store_.get_even_expired(row_key);
    if (!row) continue;
    forward(or_fail(origin, [&, &key = row_key] {
      return result(key, {.key = closed_key_.decode(key),
                          .value = closed_value_.decode(row->value),
                          .timestamp = row->timestamp,
                          .origin = &origin});
    }));
  }
}

Message WindowAggregation::result(BytesView row_key, Message message) const {
  if (windows_.kind() == detail::WindowKind::session) message.timestamp = window_of(row_key).end;
  return message;
}

namespace {

// Tumbling and hopping windows.
class AlignedAggregation final : public WindowAggregation {
 public:
  AlignedAggregation(const OperatorContext& context, const WindowFunctions& functions)
      : WindowAggregation(context, functions) {}

 private:
  void aggregate(BytesView key, const Message& message) override {
    const std::int64_t advance = windows().advance().count();
    const Timestamp last = store_time_at(message.timestamp);
    store().advance_to(last);
    const std::int64_t reach = windows().size().count() - 1 - (message.timestamp - last);
    for (std::int64_t back = std::min(reach, last) / advance; back >= 0; --back) {
      add_to(key, Window::starting_at(last - (back * advance), windows().size()), message);
    }
  }

  // The start of the last window that contains `time`.
  Timestamp store_time_at(Timestamp time) const override {
    return time - (time % windows().advance().count());
  }
};

}  // namespace

OperatorFactory window_aggregate_operator(WindowFunctions functions, detail::WindowKind kind) {
  return [functions = std::move(functions),
          kind](const OperatorContext& context) -> std::unique_ptr<Operator> {
    if (kind == detail::WindowKind::sliding) return make_sliding_aggregation(context, functions);
    if (kind == detail::WindowKind::session) return make_session_aggregation(context, functions);
    return std::make_unique<AlignedAggregation>(context, functions);
  };
}

}  // namespace weir
