#include "state/row_store.hpp"

#include "support/binary.hpp"

namespace weir {
namespace {

// On disk a row is its timestamp, then its value.
Row parse_row(BytesView bytes) {
  BinaryReader reader(bytes);
  const auto timestamp = reader.get<Timestamp>();
  return {reader.rest(), timestamp};
}

}  // namespace

RowStore::RowStore(const StoreContext& context)
    : StateStore(context), cache_(context.cache_budget) {}

void RowStore::on_flush(std::function<void(const Update&)> listener, bool with_old_values) {
  listener_ = std::move(listener);
  with_old_values_ = with_old_values;
}

std::optional<Row> RowStore::get_even_expired(BytesView key) {
  const RecordCache::Entry* cached = cache_.find(key);
  if (cached == nullptr) return read(key);
  if (!cached->value) return std::nullopt;
  return Row{*cached->value, cached->timestamp};
}

bool RowStore::put(BytesView key, std::optional<BytesView> value, Timestamp timestamp,
                   const Origin& origin) {
  context().observer.stored(context().task, id(), key, value);
  on_put(key, value.has_value());
  if (cached()) {
    cache_.put(key, value, timestamp, origin);
    return false;
  }

  write(key, value, timestamp, logs_headers() ? origin.headers : std::span<const Header>());
  return true;
}

void RowStore::flush_cache() {
  cache_.flush([this](const RecordCache::Entry& entry) {
    const std::optional<Row> old =
        with_old_values_ || !entry.value ? read(entry.key) : std::nullopt;
    // Deleting a key that nobody downstream has heard of is no news.
    if (!entry.value && !old) return;
    write(entry.key, entry.value, entry.timestamp);
    listener_({.key = entry.key,
               .value = entry.value,
               .old_value = old ? std::optional(old->value) : std::nullopt,
               .timestamp = entry.timestamp,
               .origin = entry.origin});
  });
}

void RowStore::restore(const RecordView& record) {
  const BytesView key = from_changelog(record.key.value_or(""));
  if (!expired(key)) write_locally(key, record.value, record.timestamp);
}

std::vector<Record> RowStore::entries() const {
  std::vector<Record> entries;
  local().for_each([&](BytesView local_key, BytesView bytes) {
    Bytes key = from_local(local_key);
    if (expired(key)) return;
    const Row row = parse_row(bytes);
    entries.push_back({std::move(key), Bytes(row.value), row.timestamp});
  });
  return entries;
}

std::optional<Row> RowStore::read(BytesView key) {
  if (!local().get(to_local(key, scratch_key_), row_read_)) return std::nullopt;
  return parse_row(row_read_);
}

void RowStore::write_locally(BytesView key, std::optional<BytesView> value, Timestamp timestamp) {
  if (value) {
    row_written_.clear();
    put_int(row_written_, timestamp);
    value = row_written_.append(*value);
  }
  local().put(to_local(key, scratch_key_), value);
}

void RowStore::write(BytesView key, std::optional<BytesView> value, Timestamp timestamp,
                     std::span<const Header> headers) {
  write_locally(key, value, timestamp);
  log({to_changelog(key),
       std::optional<Bytes>(value),
       timestamp,
       {headers.begin(), headers.end()}});
}

}  // namespace weir
