#include "operators/store_access.hpp"

#include <fmt/format.h>

#include "state/row_store.hpp"
#include "weir/stores.hpp"

namespace weir::operators {
namespace {

using detail::StoredRow;

class Access : public detail::StoreAccess {
 public:
  Access(const OperatorContext& context, StoreId store)
      : spec_(context.task.layout.store(store)),
        key_(spec_.inner_key
                 ? context.task.layout.in_store(store, detail::Part::key, spec_.inner_key)
                 : spec_.key),
        row_key_(spec_.key),
        value_(spec_.value) {}

  Bytes encode_key(const void* key) override { return Bytes(key_.encode(key).value_or("")); }
  const void* decode_row_key(BytesView bytes) override { return row_key_.decode(bytes); }
  const void* decode_value(BytesView bytes) override { return value_.decode(bytes); }
  Duration window_size() const override { return spec_.time_windows().key_size(); }

 protected:
  const StoreSpec& spec() const { return spec_; }
  std::optional<BytesView> encode_value(const void* value) { return value_.encode(value); }

 private:
  const StoreSpec& spec_;
  Coder key_;
  Coder row_key_;
  Coder value_;
};

class OwnAccess final : public Access {
 public:
  OwnAccess(const OperatorContext& context, StoreId store, const Timestamp& now)
      : Access(context, store),
        context_(context),
        rows_(static_cast<state::RowStore&>(*context.task.stores[store])),
        now_(now) {}

  std::optional<StoredRow> get(BytesView row_key, Timestamp as_of) override {
    const std::optional<state::Row> row = rows_.get_as_of(row_key, as_of);
    if (!row) return std::nullopt;
    return StoredRow{.value = Bytes(row->value), .timestamp = row->timestamp};
  }

  bool put(BytesView row_key, const void* value, std::optional<Timestamp> timestamp) override {
    if (!spec().written_by_processors) {
      throw Error(fmt::format("store '{}' belongs to a table, so a processor can only read it",
                              spec().name));
    }
    const Window window =
        spec().windows ? detail::split_windowed_key(row_key, window_size()).second : Window();
    if (timestamp.value_or(0) < 0 || window.start < 0 || window.start > window.end) {
      throw Error(
          fmt::format("store '{}' takes no negative time, and no session that ends before it "
                      "starts",
                      spec().name));
    }
    const bool in_init = now_ == no_timestamp;
    const Timestamp time = timestamp.value_or(in_init ? window.start : now_);
    if (rows_.status_of_write(row_key, time) == state::RowStore::WriteStatus::expired) {
      // A window that has expired is as good as erased.
      if (!in_init && (value != nullptr || !spec().windows)) context_.drop(DropReason::expired);
      return false;
    }
    const std::optional<BytesView> bytes = encode_value(value);
    if (in_init) {
      // What changes nothing must leave no trace of how often the task has started.
      const std::optional<state::Row> row = rows_.get_as_of(row_key, time);
      if (bytes == (row ? std::optional(row->value) : std::nullopt)) return true;
    }
    rows_.put(row_key, bytes, time, {});
    return true;
  }

  std::vector<StoredRow> scan(const detail::RowQuery& query, detail::ScanCursor& cursor) override {
    return rows_.scan_snapshot(query, cursor);
  }

 private:
  const OperatorContext& context_;
  state::RowStore& rows_;
  const Timestamp& now_;
};

class GlobalAccess final : public Access {
 public:
  GlobalAccess(const OperatorContext& context, StoreId store)
      : Access(context, store), outside_(context.task.outside), store_(store) {}

  std::optional<StoredRow> get(BytesView row_key, Timestamp /*as_of*/) override {
    return outside_.global_row(store_, row_key);
  }
  bool put(BytesView /*row_key*/, const void* /*value*/, std::optional<Timestamp>) override {
    throw Error(fmt::format("store '{}' is global, so only the records of topic '{}' can change it",
                            spec().name, spec().global_topic));
  }
  std::vector<StoredRow> scan(const detail::RowQuery& query, detail::ScanCursor& cursor) override {
    return outside_.global_rows(store_, query, cursor);
  }

 private:
  Outside& outside_;
  StoreId store_;
};

}  // namespace

std::unique_ptr<detail::StoreAccess> make_store_access(const OperatorContext& context,
                                                       StoreId store, const Timestamp& now) {
  if (context.task.stores[store] == nullptr) return std::make_unique<GlobalAccess>(context, store);
  return std::make_unique<OwnAccess>(context, store, now);
}

}  // namespace weir::operators

namespace weir::detail {

void throw_unset_handle() {
  throw Error("a store or its timers are used before they were taken from the context, in init()");
}

std::optional<Bytes> end_of_prefix(Bytes prefix) {
  while (prefix.ends_with('\xff')) prefix.pop_back();
  if (prefix.empty()) return std::nullopt;
  prefix.back() = static_cast<char>(static_cast<std::uint8_t>(prefix.back()) + 1);
  return prefix;
}

}  // namespace weir::detail
