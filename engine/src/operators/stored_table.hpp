#pragma once

#include <algorithm>

#include "operators/table_watchers.hpp"
#include "state/row_store.hpp"
#include "weir/detail/flow.hpp"

namespace weir::operators {

// A table whose rows are in the node's store. It forwards each row's updates as they leave the
// cache.
class StoredTable : public Operator {
 public:
  TableView make_view() const override;
  void add_watcher(TableWatcher& watcher) override { watchers_.add(watcher); }

 protected:
  explicit StoredTable(const OperatorContext& context, detail::Initialize initializer = {});

  // Lets `change` turn the row's value, which is in the slot, into the next. The row's timestamp
  // never falls.
  template <class Change>
  void fold(BytesView row_key, const Message& message, const Change& change) {
    const std::optional<state::Row> row = rows_.get(row_key);
    fold_from(row ? std::optional(row->value) : std::nullopt, row_key, row, message, change);
  }
  // Like fold(), but the slot starts with `seed`, whatever the row's value is.
  template <class Change>
  void fold_seeded(BytesView row_key, const Message& message, std::optional<BytesView> seed,
                   const Change& change) {
    fold_from(seed, row_key, rows_.get(row_key), message, change);
  }
  // Makes the message's value and timestamp the row's.
  void replace(BytesView row_key, Message message);

  bool has_row(BytesView row_key) { return rows_.get(row_key).has_value(); }
  // A store with no versions would take a versioned table's older version for the row.
  bool drop_if_outdated(const Message& update) const {
    const bool drops = update.outdated && rows_.spec().kind != StoreKind::versioned;
    if (drops) drop(DropReason::outdated);
    return drops;
  }
  void prefetch_rows(std::span<const RecordView> records) { rows_.prefetch(records); }
  TableWatchers& watchers() { return watchers_; }
  // Null for a null key.
  std::optional<BytesView> encode_key(const Message& message) { return key_.encode(message.key); }

  // Updates from before the advance must reach the nodes downstream before it does.
  void on_advance(Timestamp /*time*/) override { rows_.flush_cache(); }

  // Each update passes through here on its way out.
  virtual void publish(BytesView /*row_key*/, const Message& update) { forward(update); }

 private:
  template <class Change>
  void fold_from(std::optional<BytesView> start, BytesView row_key,
                 const std::optional<state::Row>& row, const Message& message,
                 const Change& change) {
    const void* old_value = start_is_old_value_ ? value_or_initial(start) : old_value_of(row);
    value_.decode(start);
    change(value_.slot());
    const Timestamp timestamp = std::max(message.timestamp, row ? row->timestamp : no_timestamp);
    write(row_key, {nullptr, value_.slot().get(), old_value, timestamp, message.origin});
  }
  std::optional<state::Row> look_up(BytesView row_key, Lookup how) const;
  const void* value_or_initial(std::optional<BytesView> value);
  const void* old_value_of(const std::optional<state::Row>& row);
  void write(BytesView row_key, Message update);
  void forward_flushed(const state::RecordCache::Update& update);

  state::RowStore& rows_;
  TableWatchers watchers_;
  Coder key_;
  Coder value_;
  Coder old_value_;
  detail::Initialize initializer_;
  // With no cache, Kafka Streams sends what a fold started from as its old value, though no row may
  // ever have had it. That is copied only where it changes no more than a suppress buffer's bytes.
  bool start_is_old_value_;
};

// Like factory_of(), for a table: a `Stored` if its node has a store, and otherwise an `Unstored`.
template <class Stored, class Unstored, class... Args>
OperatorFactory table_factory_of(Args... args) {
  return [... args = std::move(args)](const OperatorContext& context) -> std::unique_ptr<Operator> {
    if (context.store == nullptr) return std::make_unique<Unstored>(context, args...);
    return std::make_unique<Stored>(context, args...);
  };
}

}  // namespace weir::operators
