#pragma once

#include <algorithm>

#include "operators/operator.hpp"
#include "state/row_store.hpp"

namespace weir {

// A table whose rows are in the node's store. It forwards each row's updates as they leave the
// cache.
class StoredTable : public Operator {
 public:
  std::unique_ptr<TableView> make_view() const override;

 protected:
  explicit StoredTable(const OperatorContext& context);

  // Lets `change` turn the row's value, which is in the slot, into the next. The row's timestamp
  // never falls.
  template <class Change>
  void fold(BytesView row_key, const Message& message, const Change& change) {
    const std::optional<Row> row = rows_.get(row_key);
    const void* old_value = old_value_of(row);
    value_.decode(row ? std::optional(row->value) : std::nullopt);
    change(value_.slot());
    const Timestamp timestamp = std::max(message.timestamp, row ? row->timestamp : no_timestamp);
    write(row_key, {nullptr, value_.slot().get(), old_value, timestamp, message.origin});
  }
  // Makes the message's value and timestamp the row's.
  void replace(BytesView row_key, Message message);

  bool has_row(BytesView row_key) { return rows_.get(row_key).has_value(); }
  // Null for a null key.
  std::optional<BytesView> encode_key(const Message& message) { return key_.encode(message.key); }

  // Updates from before the advance must reach the nodes downstream before it does.
  void on_advance(Timestamp /*time*/) override { rows_.flush_cache(); }

  // Each update passes through here on its way out.
  virtual void publish(BytesView /*row_key*/, const Message& update) { forward(update); }

 private:
  const void* old_value_of(const std::optional<Row>& row);
  void write(BytesView row_key, Message update);
  void forward_flushed(const RowStore::Update& update);

  RowStore& rows_;
  Coder key_;
  Coder value_;
  Coder old_value_;
};

}  // namespace weir
