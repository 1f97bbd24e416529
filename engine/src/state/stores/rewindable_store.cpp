#include "state/stores/rewindable_store.hpp"

#include <algorithm>

#include "base/binary.hpp"
#include "weir/errors.hpp"

namespace weir::state {
namespace {

// No text begins with 0xff.
constexpr BytesView private_prefix = "\xffweir.undo";
constexpr BytesView entry_prefix = "\xffweir.undo.log\xff";
constexpr BytesView index_prefix = "\xffweir.undo.index";

Bytes entry_key(BytesView key, Timestamp time) {
  Bytes bytes(entry_prefix);
  put_int(bytes, static_cast<std::int32_t>(key.size()));
  put_int(bytes.append(key), time);
  return bytes;
}

}  // namespace

RewindableStore::RewindableStore(const StoreContext& context)
    : RowStore(context), index_(local(), Bytes(index_prefix)) {}

bool RewindableStore::is_undo_key(BytesView key) { return key.starts_with(private_prefix); }

std::size_t RewindableStore::changelog_overhead() const {
  return write_time_ ? entry_prefix.size() + sizeof(std::int32_t) + sizeof(Timestamp) + 1 : 0;
}

// The first write after that time replaced the value that the lookup should see.
std::optional<Row> RewindableStore::get_rewound(BytesView key, Timestamp time) {
  const Timestamp read = std::max(time, limit_);
  found_.clear();
  if (read != never && index_.first_time()) {
    local().scan(entry_key(key, read + 1), entry_key(key, never) + '\0',
                 [&](BytesView, BytesView bytes) {
                   found_ = parse_row(bytes).value;
                   return false;
                 });
  }
  if (found_.empty()) return get(key);
  if (found_.front() == '\0') return std::nullopt;
  return Row{BytesView(found_).substr(1)};
}

void RewindableStore::on_put(BytesView key, bool /*has_value*/) {
  if (is_private(key))
    throw SerdeError("its key begins with the bytes that mark a table's undo log");
  const Timestamp time = write_time_ ? write_time_() : no_timestamp;
  if (time <= limit_) return;
  const Bytes entry = entry_key(key, time);
  if (get_flushed(entry)) return;
  const std::optional<Row> row = get(key);
  const Bytes replaced = row ? Bytes("\1").append(row->value) : Bytes(1, '\0');
  require_loggable({entry, replaced});
  write(entry, replaced, no_timestamp, {});
}

std::optional<BytesView> RewindableStore::write_locally(BytesView key,
                                                        std::optional<BytesView> value,
                                                        Timestamp timestamp) {
  if (is_private(key)) {
    if (!key.starts_with(entry_prefix)) throw SerdeError("its key is not that of an undo log");
    BinaryReader reader(key.substr(entry_prefix.size()));
    const BytesView row_key = reader.blob().value_or("");
    const auto time = reader.get<Timestamp>();
    if (time < 0 || entry_key(row_key, time) != key)
      throw SerdeError("its key is not that of an undo log");
    if (value) {
      // A scan of the table parses the index's entries as rows.
      index_.add(time, row_key, Bytes(sizeof(Timestamp), '\0'));
    } else {
      index_.remove(time, row_key);
    }
  }
  return RowStore::write_locally(key, value, timestamp);
}

void RewindableStore::limit_time(Timestamp limit) {
  limit_ = limit;
  const std::optional<Timestamp> first = index_.first_time();
  has_expired_ = first && *first <= limit;
}

// A part with each commit, since a limit that has stood still can leap over any number of entries.
void RewindableStore::prepare_commit() {
  constexpr std::size_t bytes_per_commit = 8 << 20;
  const std::size_t enough = uncommitted_bytes() + bytes_per_commit;
  for (int left = spec().sizes.step_records;
       left > 0 && has_expired_ && uncommitted_bytes() < enough; --left) {
    if (const std::optional<TimeIndex::Entry> first = index_.first())
      write(entry_key(first->key, first->time), std::nullopt, no_timestamp, {});
    limit_time(limit_);
  }
}

}  // namespace weir::state
