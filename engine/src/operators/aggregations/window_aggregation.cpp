#include "operators/aggregations/window_aggregation.hpp"

#include <algorithm>

namespace weir::operators {

WindowAggregation::WindowAggregation(const OperatorContext& context,
                                     const WindowFunctions& functions)
    : StoredTable(context, functions.initializer),
      functions_(functions),
      store_(static_cast<state::WindowStore&>(*context.store)),
      windows_(store_.spec().time_windows()),
      stream_time_(context, store_.spec().name),
      inner_key_(
          context.task.layout.in_store(store_.id(), detail::Part::key, store_.spec().inner_key)),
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

// With results sent on close, another table sees only those that have been sent.
TableView WindowAggregation::make_view() const {
  if (windows_.emit() != EmitStrategy::on_close) return StoredTable::make_view();
  return [this, rows = StoredTable::make_view(), keys = Coder(store_.spec().key)](
             const void* key, Lookup how) mutable {
    if (!how.through_cache && !has_sent(keys.encode(key).value_or(""))) return FoundRow();
    return rows(key, {.through_cache = true});
  };
}

Timestamp WindowAggregation::first_window_end_to_come() const {
  return std::max<Timestamp>(after(last_closed_end(), Duration(1)), 0);
}

void WindowAggregation::process(const Message& message) {
  const std::optional<BytesView> key = inner_key_.encode(message.key);
  if (!key || (message.value == nullptr && windows_.kind() == detail::WindowKind::sliding)) {
    drop(key ? DropReason::null_value : DropReason::null_key);
    return;
  }
  stream_time_.note_record(message.timestamp);
  note_lateness(stream_time(), message.timestamp);
  missed_ = false;
  try {
    aggregate(*key, message);
  } catch (...) {
    // The windows that its time has closed must still be sent.
    fail_or_skip(*message.origin, stream_time());
  }
  if (missed_) forward_late(message);
  send_closed(*message.origin);
}

void WindowAggregation::on_advance(Timestamp time) {
  StoredTable::on_advance(time);
  stream_time_.advance(time);
  if (stream_time() >= 0) store_.advance_to(store_time_at(stream_time()));
  send_closed({});
}

Holding WindowAggregation::holding() const {
  if (windows_.emit() != EmitStrategy::on_close) return {};
  const Timestamp first = first_open_timestamp(windows_, stream_time());
  // A window whose aggregate is null has nothing to send, and a restart forgets it.
  const auto has_result = [&](const OpenWindow& window) {
    const auto& [end, start, key] = window;
    return store_.get_even_expired(row_key_of(key, {start, end})).has_value();
  };
  return {std::ranges::any_of(open_, has_result) ? first : never, first};
}

Bytes WindowAggregation::row_key_of(BytesView key, Window window) const {
  Bytes row_key(key);
  detail::append_window(window, windows_.key_size(), row_key);
  return row_key;
}

BytesView WindowAggregation::open_row(BytesView key, Window window) {
  if (windows_.emit() == EmitStrategy::on_close) open_.emplace(window.end, window.start, key);
  detail::append_window(window, windows_.key_size(), opened_key_.assign(key));
  return opened_key_;
}

void WindowAggregation::delete_row(BytesView row_key, const Message& cause) {
  replace(row_key, cause);
  if (!open_.empty()) open_.erase(as_open_window(row_key));
}

WindowAggregation::OpenWindow WindowAggregation::as_open_window(BytesView row_key) const {
  const auto [key, window] = detail::split_windowed_key(row_key, windows_.key_size());
  return {window.end, window.start, Bytes(key)};
}

bool WindowAggregation::has_sent(BytesView row_key) const {
  return is_closed(window_of(row_key)) && !open_.contains(as_open_window(row_key));
}

bool WindowAggregation::drop_if_closed(Window window) {
  if (!is_closed(window)) return false;
  missed_ = true;
  drop(diverts_late() ? DropReason::diverted_as_late : DropReason::window_closed, stream_time());
  return true;
}

void WindowAggregation::publish(BytesView row_key, const Message& update) {
  if (windows_.emit() == EmitStrategy::on_update) forward(result(row_key, update));
}

void WindowAggregation::send_closed(const Origin& origin) {
  while (!open_.empty() && is_closed({.end = std::get<0>(*open_.begin())})) {
    const auto& [end, start, key] = *open_.begin();
    const Bytes row_key = row_key_of(key, {start, end});
    or_fail(origin, [&, last = end] { watchers().before_update(row_key, last, origin); });
    open_.erase(open_.begin());
    send_final(row_key, origin);
  }
}

// One record can both close a window and make it expire, so this reads past expiry.
void WindowAggregation::send_final(BytesView row_key, const Origin& cause) {
  // The record that closed the window is no part of it, and may have another key.
  const Headers headers = store_.headers_of(row_key);
  Origin origin = cause;
  origin.headers = headers;
  origin.only_released = true;
  if (const std::optional<state::Row> row = store_.get_even_expired(row_key)) {
    forward(or_fail(origin, [&] {
      return result(row_key, {.key = closed_key_.decode(row_key),
                              .value = closed_value_.decode(row->value),
                              .timestamp = row->timestamp,
                              .origin = &origin});
    }));
  }
  watchers().after_update(origin);
}

Message WindowAggregation::result(BytesView row_key, Message message) const {
  if (windows_.kind() == detail::WindowKind::session) message.timestamp = window_of(row_key).end;
  return message;
}

namespace {

// Tumbling and hopping windows.
class AlignedAggregation final : public WindowAggregation {
 public:
  using WindowAggregation::WindowAggregation;

  // An extractor could put a record in any window.
  bool reads_by_key() const override {
    const Graph& graph = context().task.layout.graph();
    return std::ranges::none_of(graph.sources_of(context().id), [&](NodeId source) {
      return graph.nodes[source].extractor != nullptr;
    });
  }
  void prefetch(std::span<const RecordView> records) override { prefetch_rows(records); }

 private:
  void aggregate(BytesView key, const Message& message) override {
    const std::int64_t advance = windows().advance().count();
    const Timestamp last = store_time_at(message.timestamp);
    store().advance_to(last);
    const std::int64_t reach = windows().size().count() - 1 - (message.timestamp - last);
    const std::int64_t earliest = std::min(reach, last) / advance;
    const std::int64_t latest = store().spec().regroups_windows ? earliest : 0;
    for (std::int64_t back = earliest; back >= latest; --back) {
      const Window window = detail::window_at(last - (back * advance), windows().size());
      if (drop_if_closed(window)) continue;
      fold(open_row(key, window), message,
           [&](detail::Slot& row) { functions().aggregator(message.key, message.value, row); });
    }
  }

  // The start of the last window that contains `time`.
  Timestamp store_time_at(Timestamp time) const override {
    return time - (time % windows().advance().count());
  }
};

}  // namespace

OperatorFactory window_aggregate_operator(WindowFunctions functions, detail::WindowKind kind) {
  if (kind == detail::WindowKind::sliding) return sliding_aggregate_operator(std::move(functions));
  if (kind == detail::WindowKind::session) return session_aggregate_operator(std::move(functions));
  return factory_of<AlignedAggregation>(std::move(functions));
}

}  // namespace weir::operators
