#include "state/stores/version_store.hpp"

#include <algorithm>
#include <utility>

#include "base/time.hpp"
#include "state/stores/escaped_key.hpp"
#include "state/stores/rewindable_store.hpp"

namespace weir::state {
namespace {

constexpr BytesView time_key = "\3";

// The timestamp is inverted, since scans go only forwards and lookups want the latest first.
Bytes past_key(BytesView key, Timestamp timestamp) {
  Bytes bytes = "\2";
  append_escaped(key, bytes);
  put_int(bytes, static_cast<std::uint64_t>(never) - static_cast<std::uint64_t>(timestamp));
  return bytes;
}

Bytes end_of_past(BytesView key) { return past_key(key, -1); }

Timestamp time_of_past(BytesView local_key) {
  return never -
         BinaryReader(local_key.substr(local_key.size() - sizeof(Timestamp))).get<Timestamp>();
}

// No text begins with 0xff.
constexpr BytesView past_in_changelog = "\xffweir.past.version\xff";

Bytes changelog_key_of_past(BytesView key, Timestamp timestamp) {
  Bytes bytes(past_in_changelog);
  put_int(bytes, timestamp);
  return bytes.append(key);
}

// On a key's latest version that is logged again, however old it is by then.
std::span<const Header, 1> latest_header() {
  static const Header header{"weir.latest", Bytes()};
  return std::span<const Header, 1>(&header, 1);
}

// A value has the byte 1 before it, and a delete is nothing.
std::optional<BytesView> value_of_past(BytesView bytes) {
  return bytes.empty() ? std::nullopt : std::optional(bytes.substr(1));
}

}  // namespace

VersionStore::VersionStore(const StoreContext& context)
    : IndexedRowStore(context),
      time_limit_(context.spec.has_time_limit ? no_timestamp : never),
      compactable_(context.set.committed.value("compactable:" + context.spec.name)) {}

std::string VersionStore::layout() const {
  return "versions/" + std::to_string(spec().history.count());
}

std::optional<Row> VersionStore::get_as_of(BytesView key, Timestamp time) {
  if (const std::optional<Row> latest = get(key); latest && latest->timestamp <= time)
    return latest;
  if (time < first_kept()) return std::nullopt;
  std::optional<PastVersion> past = find_past(key, time);
  if (!past || !past->value) return std::nullopt;
  found_ = std::move(*past->value);
  return Row{found_, past->timestamp};
}

std::optional<Row> VersionStore::get_rewound(BytesView key, Timestamp time) {
  return get_as_of(key, std::max(time, time_limit_));
}

RowStore::WriteStatus VersionStore::status_of_write(BytesView key, Timestamp timestamp) {
  if (timestamp < horizon()) return WriteStatus::expired;
  Timestamp latest = no_timestamp;
  if (const std::optional<Row> row = get(key)) {
    latest = row->timestamp;
  } else if (const std::optional<PastVersion> deleted = find_past(key, never)) {
    latest = deleted->timestamp;
  }
  return timestamp < latest ? WriteStatus::outdated : WriteStatus::latest;
}

void VersionStore::write(BytesView key, std::optional<BytesView> value, Timestamp timestamp,
                         std::span<const Header> /*headers*/) {
  if (key.starts_with(past_in_changelog) || RewindableStore::is_undo_key(key))
    throw SerdeError("its key begins with the bytes that mark past versions in a changelog");
  apply(key, value, timestamp, status_of_write(key, timestamp), Logging::on);
}

void VersionStore::restore(const RecordView& record) {
  const BytesView key = record.key.value_or("");
  // From before an upgrade gave the table a history.
  if (RewindableStore::is_undo_key(key)) return;
  if (!key.starts_with(past_in_changelog)) {
    const bool latest = std::ranges::count(record.headers, latest_header().front()) > 0;
    apply(key, record.value, record.timestamp,
          latest ? WriteStatus::latest : status_of_write(key, record.timestamp), Logging::off);
    return;
  }
  BinaryReader reader(key.substr(past_in_changelog.size()));
  const auto timestamp = reader.get<Timestamp>();
  if (timestamp < 0) throw SerdeError("it is a past version with a negative timestamp");
  restore_past(reader.rest(), timestamp, record.value);
}

void VersionStore::restore_past(BytesView key, Timestamp timestamp,
                                std::optional<BytesView> logged) {
  std::optional<BytesView> value;
  if (logged && BinaryReader(*logged).get<std::uint8_t>() != 0) value = logged->substr(1);
  // The row is from before a write that compaction has taken, and must not become this version.
  if (has_row_at(key, timestamp)) write_locally(key, value, timestamp);
  if (!logged) {
    local().put(past_key(key, timestamp), std::nullopt);
    return;
  }
  keep_past(key, value, timestamp, Logging::off);
  index().add(timestamp, key);
  // The delete that set the store's time may have left no other trace.
  advance_to(timestamp, Logging::off);
}

void VersionStore::start() {
  if (compactable_ == 1 || !spec().logged) return;
  if (local().first_key({}, std::nullopt)) log_again_from_.emplace();
  if (!log_again_from_) compactable_ = 1;
}

void VersionStore::prepare_commit() {
  if (!log_again_from_) return;
  constexpr std::size_t bytes_per_commit = 1 << 20;
  const std::size_t enough = uncommitted_bytes() + bytes_per_commit;
  const Bytes from = std::exchange(log_again_from_, std::nullopt).value_or("");
  int left = spec().sizes.step_records;
  local().scan(from, time_key, [&](BytesView local_key, BytesView bytes) {
    if (left-- == 0 || uncommitted_bytes() >= enough) {
      log_again_from_ = local_key;
      return false;
    }
    log_again(local_key, bytes);
    return true;
  });
  if (!log_again_from_) compactable_ = 1;
}

void VersionStore::log_again(BytesView local_key, BytesView bytes) {
  if (local_key.starts_with('\0')) {
    const Row row = parse_row(bytes);
    log({from_local(local_key), row.value, row.timestamp, latest_header()});
  } else if (local_key.starts_with('\2')) {
    BinaryReader reader(local_key.substr(1));
    const Bytes key = read_escaped(reader);
    const Timestamp timestamp = time_of_past(local_key);
    if (has_row_at(key, timestamp)) return;
    if (!get(key) && find_past(key, never).value_or(PastVersion()).timestamp == timestamp)
      log({key, std::nullopt, timestamp, latest_header()});
    log_past(key, value_of_past(bytes), timestamp);
  }
}

bool VersionStore::has_row_at(BytesView key, Timestamp timestamp) {
  const std::optional<Row> row = get(key);
  return row && row->timestamp == timestamp;
}

void VersionStore::apply(BytesView key, std::optional<BytesView> value, Timestamp timestamp,
                         WriteStatus place, Logging logging) {
  if (place == WriteStatus::expired) return;
  if (place == WriteStatus::latest) {
    if (const std::optional<Row> row = get(key); row && row->timestamp < timestamp)
      keep_past(key, row->value, row->timestamp, logging);
    write_locally(key, value, timestamp);
    if (logging == Logging::on) log({key, value, timestamp});
  }
  if (place == WriteStatus::outdated || !value) keep_past(key, value, timestamp, logging);
  index().add(timestamp, key);
  advance_to(timestamp, logging);
}

void VersionStore::advance_to(Timestamp time, Logging logging) {
  if (time - spec().history.count() <= horizon()) return;
  local().put(time_key, big_endian(time));
  const Timestamp kept_from = std::min(time, time_limit_) - spec().history.count();
  while (const std::optional<TimeIndex::Entry> version = index().first()) {
    if (version->time >= kept_from) break;
    forget_what_precedes(*version, time, logging);
  }
}

Timestamp VersionStore::first_kept() {
  return std::min(horizon(), time_limit_ - spec().history.count());
}

Timestamp VersionStore::horizon() {
  Bytes scratch;
  const std::optional<BytesView> time = local().get(time_key, scratch);
  return time ? BinaryReader(*time).get<Timestamp>() - spec().history.count() : 0;
}

std::optional<VersionStore::PastVersion> VersionStore::find_past(BytesView key,
                                                                 Timestamp time) const {
  std::optional<PastVersion> found;
  local().scan(past_key(key, time), end_of_past(key), [&](BytesView local_key, BytesView bytes) {
    found = {time_of_past(local_key), std::optional<Bytes>(value_of_past(bytes))};
    return false;
  });
  return found;
}

void VersionStore::keep_past(BytesView key, std::optional<BytesView> value, Timestamp timestamp,
                             Logging logging) {
  local().put(past_key(key, timestamp), value ? Bytes("\1").append(*value) : Bytes());
  if (logging == Logging::on) log_past(key, value, timestamp);
}

void VersionStore::log_past(BytesView key, std::optional<BytesView> value, Timestamp timestamp) {
  log({changelog_key_of_past(key, timestamp),
       Bytes(1, value ? '\1' : '\0').append(value.value_or("")), timestamp});
}

// A delete that has left the history says no more than having no version does.
void VersionStore::forget_what_precedes(const TimeIndex::Entry& version, Timestamp now,
                                        Logging logging) {
  const Bytes own = past_key(version.key, version.time);
  std::vector<Bytes> unreachable;
  local().scan(own, end_of_past(version.key), [&](BytesView local_key, BytesView bytes) {
    if (local_key != own || bytes.empty()) unreachable.emplace_back(local_key);
    return true;
  });
  for (const Bytes& local_key : unreachable) {
    // A restore would take that tombstone for the row's.
    if (local_key == own && has_row_at(version.key, version.time)) continue;
    local().put(local_key, std::nullopt);
    if (logging == Logging::on)
      log({changelog_key_of_past(version.key, time_of_past(local_key)), std::nullopt, now});
  }
  index().remove(version.time, version.key);
}

}  // namespace weir::state
