// Joins that look a stream's records up in a table.
#include <set>

#include "operators/operators.hpp"
#include "operators/stream_time.hpp"
#include "operators/table_watchers.hpp"
#include "state/row_store.hpp"
#include "state/stores/join_buffer.hpp"

namespace weir::operators {
namespace {

class LookupJoin : public Operator {
 protected:
  LookupJoin(const OperatorContext& context, const detail::Joining& joining)
      : Operator(context), joining_(joining), result_(joining.make_slot()) {}

  // Drops the record if it can have no result. `key` is the one to look up.
  bool admits(const void* key, const Message& message) const {
    const bool lacks_key = key == nullptr && joining_.type == detail::JoinType::inner;
    if (message.value == nullptr || lacks_key)
      drop(message.value == nullptr ? DropReason::null_value : DropReason::null_key);
    return message.value != nullptr && !lacks_key;
  }

  void join(const Message& message, const void* row) {
    if (row == nullptr && joining_.type == detail::JoinType::inner) return;
    if (row != nullptr) note_match();
    joining_.joiner(message.key, message.value, row, *result_);
    forward(message.with(message.key, result_->get()));
  }

 private:
  const detail::Joining& joining_;
  std::unique_ptr<detail::Slot> result_;
};

class StreamTableJoin : public LookupJoin {
 public:
  StreamTableJoin(const OperatorContext& context, const detail::Joining& joining)
      : LookupJoin(context, joining), table_(view_of(context.spec.looks_up.front())) {
    for (const StoreId store :
         context.task.layout.graph().stores_behind(context.spec.looks_up.front())) {
      const StoreKind kind = context.task.layout.store(store).kind;
      if (kind == StoreKind::key_value || kind == StoreKind::versioned)
        stores_.push_back(static_cast<state::RowStore*>(context.task.stores[store]));
    }
  }

  bool reads_by_key() const override { return !stores_.empty(); }
  void prefetch(std::span<const RecordView> records) override {
    for (state::RowStore* store : stores_) store->prefetch(records);
  }

 protected:
  void look_up(const Message& message) {
    join(message, message.key == nullptr
                      ? nullptr
                      : table_(message.key, {true, message.timestamp, message.timestamp}).value);
  }

 private:
  void process(const Message& message) override {
    if (admits(message.key, message)) look_up(message);
  }

  TableView table_;
  std::vector<state::RowStore*> stores_;
};

// Holds each record until the stream's own time is a grace period past it, or until the table is
// about to forget the version that it needs.
class GracePeriodJoin final : public StreamTableJoin, private TableWatcher {
 public:
  GracePeriodJoin(const OperatorContext& context, const detail::Joining& joining, Duration grace)
      : StreamTableJoin(context, joining),
        grace_(grace),
        buffer_(static_cast<state::JoinBuffer&>(*context.store)),
        stream_time_(context, buffer_.spec().name),
        key_(buffer_.spec().key),
        value_(buffer_.spec().value) {
    const NodeId table =
        context.task.layout.graph().tables_behind(context.spec.looks_up.front()).front();
    history_ = store_of(table)->spec().history;
    context.task.nodes[table]->add_watcher(*this);
  }

 private:
  // The table takes no write that is older than its history, so these records have their answer.
  void before_update(const void* /*key*/, Timestamp timestamp, const Origin& /*origin*/) override {
    release_up_to(timestamp - history_.count() - 1);
  }

  void process(const Message& message) override {
    if (!admits(message.key, message)) return;
    const std::optional<BytesView> key = key_.encode(message.key);
    // No row can come for a null key, so there is nothing to wait for.
    if (!key || message.timestamp < stream_time_.now() - grace_.count()) {
      look_up(message);
      return;
    }
    const Origin& origin = *message.origin;
    buffer_.hold(*key, {.buffer_time = 0,
                        .timestamp = message.timestamp,
                        .value = std::optional<Bytes>(value_.encode(message.value)),
                        .topic = std::string(origin.topic),
                        .partition = origin.partition,
                        .offset = origin.offset,
                        .headers = Headers(origin.headers.begin(), origin.headers.end())});
    stream_time_.note_record(message.timestamp);
    release_up_to(stream_time_.now() - grace_.count());
  }

  void on_advance(Timestamp time) override {
    stream_time_.advance(time);
    release_up_to(stream_time_.now() - grace_.count());
  }

  Holding holding() const override { return {buffer_.first_timestamp().value_or(never)}; }

  void release_up_to(Timestamp limit) {
    while (const auto due = buffer_.release_up_to(limit)) {
      const state::HeldUpdate& held = due->second;
      // A cache downstream keeps the origin, so its topic must outlive the record.
      const Origin origin{*topics_.insert(held.topic).first, held.partition, held.offset,
                          held.headers};
      try {
        look_up({.key = key_.decode(due->first),
                 .value = value_.decode(held.value),
                 .timestamp = held.timestamp,
                 .origin = &origin});
      } catch (...) {
        fail_or_skip(origin);
      }
    }
  }

  Duration grace_;
  Duration history_{0};
  state::JoinBuffer& buffer_;
  StreamTime stream_time_;
  Coder key_;
  Coder value_;
  std::set<std::string> topics_;
};

class GlobalJoin final : public LookupJoin {
 public:
  GlobalJoin(const OperatorContext& context, const detail::Joining& joining,
             const detail::Compute& selector, StoreId store)
      : LookupJoin(context, joining),
        selector_(selector),
        store_(store),
        key_(context.task.layout.store(store).key),
        row_(context.task.layout.store(store).value) {}

 private:
  void process(const Message& message) override {
    key_.slot().clear();
    if (message.value != nullptr) selector_(message.key, message.value, key_.slot());
    if (!admits(key_.slot().get(), message)) return;
    const std::optional<BytesView> key = key_.encode(key_.slot().get());
    const auto row = key ? context().task.outside.global_row(store_, *key) : std::nullopt;
    join(message, row ? row_.decode(row->value) : nullptr);
  }

  const detail::Compute& selector_;
  StoreId store_;
  Coder key_;
  Coder row_;
};

}  // namespace

OperatorFactory stream_table_join_operator(detail::Joining joining, std::optional<Duration> grace) {
  if (grace) return factory_of<GracePeriodJoin>(std::move(joining), *grace);
  return factory_of<StreamTableJoin>(std::move(joining));
}

OperatorFactory global_join_operator(detail::Joining joining, detail::Compute selector,
                                     StoreId store) {
  return factory_of<GlobalJoin>(std::move(joining), std::move(selector), store);
}

}  // namespace weir::operators
