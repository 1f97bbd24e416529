#pragma once

#include <set>
#include <tuple>

#include "operators/operators.hpp"
#include "operators/stored_table.hpp"
#include "operators/stream_time.hpp"
#include "state/stores/window_store.hpp"

namespace weir::operators {

// What all windowed aggregations share: their stream time, and sending results when windows close.
// A subclass decides which windows a record changes.
class WindowAggregation : public StoredTable {
 public:
  WindowAggregation(const OperatorContext& context, const WindowFunctions& functions);

  void start() override;
  TableView make_view() const override;
  Timestamp first_window_end_to_come() const override;

 protected:
  // Stream time includes the record already. `key` is its serialized key.
  virtual void aggregate(BytesView key, const Message& message) = 0;
  // The store's time once stream time is `time`, as a record with that timestamp would leave it.
  virtual Timestamp store_time_at(Timestamp time) const = 0;

  Timestamp stream_time() const { return stream_time_.now(); }
  Timestamp last_closed_end() const { return windows_.last_closed_end(stream_time()); }
  bool is_closed(Window window) const { return window.end <= last_closed_end(); }
  Window window_of(BytesView row_key) const {
    return detail::split_windowed_key(row_key, windows_.key_size()).second;
  }
  Bytes row_key_of(BytesView key, Window window) const;
  // The row key of a window that is about to be written.
  // The result lasts until the next call.
  BytesView open_row(BytesView key, Window window);
  void delete_row(BytesView row_key, const Message& cause);
  // Counts the record as too late for the window, if that has closed.
  bool drop_if_closed(Window window);
  void publish(BytesView row_key, const Message& update) override;

  const WindowFunctions& functions() const { return functions_; }
  const WindowSpec& windows() const { return windows_; }
  state::WindowStore& store() { return store_; }

 private:
  // A window's end, start and key.
  using OpenWindow = std::tuple<Timestamp, Timestamp, Bytes>;

  void process(const Message& message) final;
  void on_advance(Timestamp time) final;
  Holding holding() const final;
  OpenWindow as_open_window(BytesView row_key) const;
  bool has_sent(BytesView row_key) const;
  void send_final(BytesView row_key, const Origin& cause);
  void send_closed(const Origin& origin);
  Message result(BytesView row_key, Message message) const;

  const WindowFunctions& functions_;
  state::WindowStore& store_;
  WindowSpec windows_;
  StreamTime stream_time_;
  Coder inner_key_;
  Coder closed_key_;
  Coder closed_value_;
  Bytes opened_key_;
  bool missed_ = false;
  // Only when results are sent on close: the windows that are yet to be sent.
  std::set<OpenWindow> open_;
};

OperatorFactory sliding_aggregate_operator(WindowFunctions functions);
OperatorFactory session_aggregate_operator(WindowFunctions functions);

}  // namespace weir::operators
