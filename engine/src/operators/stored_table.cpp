#include "operators/stored_table.hpp"

#include "operators/operators.hpp"

namespace weir::operators {

StoredTable::StoredTable(const OperatorContext& context, detail::Initialize initializer)
    : Operator(context),
      rows_(static_cast<state::RowStore&>(*context.store)),
      watchers_(rows_.spec()),
      key_(rows_.spec().key),
      value_(rows_.spec().value),
      old_value_(rows_.spec().value),
      initializer_(std::move(initializer)),
      start_is_old_value_(context.spec.sends_old_values && !rows_.cached() &&
                          !context.task.layout.graph().old_values_are_read(context.id)) {
  rows_.on_flush([this](const state::RecordCache::Update& update) { forward_flushed(update); });
}

TableView StoredTable::make_view() const {
  return [this, keys = Coder(rows_.spec().key), values = Coder(rows_.spec().value)](
             const void* key, Lookup how) mutable {
    const std::optional<state::Row> row = look_up(keys.view(key).value_or(""), how);
    return row ? FoundRow{values.decode(row->value), row->timestamp} : FoundRow();
  };
}

std::optional<state::Row> StoredTable::look_up(BytesView row_key, Lookup how) const {
  if (!how.through_cache) return rows_.get_flushed(row_key);
  const TaskContext& task = context().task;
  const TimeOrder& order = context().task.layout.order();
  const bool by_version = rows_.spec().kind == StoreKind::versioned && how.as_of != never;
  if (by_version || task.input == nullptr || order.is_behind_holder(task.input_source) ||
      !order.keeps_past_for(rows_.id(), task.input_source))
    return rows_.get_as_of(row_key, how.as_of);
  // When inputs are merged, an out-of-order record is processed at its partition's time, not at its
  // own.
  const Timestamp turn = order.is_in_order(task.input_source) ? task.input_time : no_timestamp;
  return rows_.get_rewound(row_key, std::max(turn, how.record_time));
}

void StoredTable::replace(BytesView row_key, Message message) {
  message.old_value = context().spec.sends_old_values && !rows_.cached()
                          ? old_value_of(rows_.get(row_key))
                          : nullptr;
  write(row_key, message);
}

const void* StoredTable::value_or_initial(std::optional<BytesView> value) {
  old_value_.decode(value);
  if (!value && initializer_) initializer_(old_value_.slot());
  return old_value_.slot().get();
}

// With the cache on, the old value is the one that is in the store at the flush.
const void* StoredTable::old_value_of(const std::optional<state::Row>& row) {
  return row && context().spec.sends_old_values && !rows_.cached() ? old_value_.decode(row->value)
                                                                   : nullptr;
}

void StoredTable::write(BytesView row_key, Message update) {
  const std::optional<BytesView> value = value_.encode(update.value);
  if (rows_.cached()) {
    rows_.put(row_key, value, update.timestamp, *update.origin);
    return;
  }
  const auto status = rows_.spec().kind == StoreKind::versioned
                          ? rows_.status_of_write(row_key, update.timestamp)
                          : state::RowStore::WriteStatus::latest;
  if (update.key == nullptr) update.key = key_.decode(row_key);
  watchers_.before_update(row_key, update.timestamp, *update.origin);
  rows_.put(row_key, value, update.timestamp, *update.origin);
  if (status == state::RowStore::WriteStatus::expired) {
    drop(DropReason::expired);
  } else {
    update.outdated = status == state::RowStore::WriteStatus::outdated;
    publish(row_key, update);
  }
  watchers_.after_update(*update.origin);
}

void StoredTable::forward_flushed(const state::RecordCache::Update& update) {
  // The delete of a key that was never forwarded need not be forwarded either.
  if (!update.value && !rows_.get_flushed_even_expired(update.key)) return;
  if (rows_.is_private(update.key)) {
    rows_.write_flushed(update);
    return;
  }
  try {
    watchers_.before_update(update.key, update.timestamp, update.origin);
    const std::optional<state::Row> old =
        context().spec.sends_old_values ? rows_.get_flushed_even_expired(update.key) : std::nullopt;
    const void* old_value = old ? old_value_.decode(old->value) : nullptr;
    rows_.write_flushed(update);
    publish(update.key, {key_.decode(update.key), value_.decode(update.value), old_value,
                         update.timestamp, &update.origin});
    watchers_.after_update(update.origin);
  } catch (...) {
    fail(update.origin);
  }
}

namespace {

// The later offset wins, whatever its timestamp.
class LatestValues final : public StoredTable {
 public:
  explicit LatestValues(const OperatorContext& context) : StoredTable(context) {}

 private:
  void process(const Message& message) override {
    if (const std::optional<BytesView> key = encode_key(message)) {
      replace(*key, message);
    } else {
      drop(DropReason::null_key);
    }
  }
};

// A table whose rows nobody needs, or that can work them out: the result of a join.
class PassingUpdates final : public Operator {
 public:
  using Operator::Operator;

  TableView make_view() const override { return view_of(context().spec.parents.front()); }

 private:
  void process(const Message& message) override {
    if (message.key == nullptr) {
      drop(DropReason::null_key);
    } else {
      forward(message);
    }
  }
};

}  // namespace

OperatorFactory table_operator() { return table_factory_of<LatestValues, PassingUpdates>(); }

}  // namespace weir::operators
