#include "state/version_store.hpp"

#include "state/escaped_key.hpp"
#include "support/time.hpp"

namespace weir {
namespace {

constexpr BytesView time_key = "\3";

// The timestamp is inverted, since scans go only forwards and look-ups want the latest first.
Bytes past_key(BytesView key, Timestamp timestamp) {
  Bytes bytes = "\2";
  append_escaped(key, bytes);
  put_int(bytes, static_cast<std::uint64_t>(never) - static_cast<std::uint64_t>(timestamp));
  return bytes;
}

Bytes end_of_past(BytesView key) { return past_key(key, -1); }

}  // namespace

std::string VersionStore::layout() const {
  return "versions/" + std::to_string(spec().history.count());
}

std::optional<Row> VersionStore::get_as_of(BytesView key, Timestamp time) {
  if (const std::optional<Row> latest = get(key); latest && latest->timestamp <= time)
    return latest;
  if (time < horizon()) return std::nullopt;
  std::optional<PastVersion> past = find_past(key, time);
  if (!past || !past->value) return std::nullopt;
  found_ = std::move(*past->value);
  return Row{found_, past->timestamp};
}

RowStore::Standing VersionStore::standing(BytesView key, Timestamp timestamp) {
  if (timestamp < horizon()) return Standing::expired;
  Timestamp latest = no_timestamp;
  if (const std::optional<Row> row = get(key)) {
    latest = row->timestamp;
  } else if (const std::optional<PastVersion> deleted = find_past(key, never)) {
    latest = deleted->timestamp;
  }
  return timestamp < latest ? Standing::outdated : Standing::latest;
}

void VersionStore::write_locally(BytesView key, std::optional<BytesView> value,
                                 Timestamp timestamp) {
  const Standing place = standing(key, timestamp);
  if (place == Standing::expired) return;
  if (place == Standing::latest) {
    if (const std::optional<Row> row = get(key); row && row->timestamp < timestamp)
      keep_past(key, row->value, row->timestamp);
    RowStore::write_locally(key, value, timestamp);
  }
  if (place == Standing::outdated || !value) keep_past(key, value, timestamp);
  index().add(timestamp, key);

  if (timestamp - spec().history.count() <= horizon()) return;
  Bytes time;
  put_int(time, timestamp);
  local().put(time_key, time);
  while (const std::optional<TimeIndex::Entry> version = index().first()) {
    if (version->time >= timestamp - spec().history.count()) break;
    forget_what_precedes(*version);
  }
}

Timestamp VersionStore::horizon() {
  Bytes time;
  return local().get(time_key, time) ? BinaryReader(time).get<Timestamp>() - spec().history.count()
                                     : 0;
}

std::optional<VersionStore::PastVersion> VersionStore::find_past(BytesView key,
                                                                 Timestamp time) const {
  std::optional<PastVersion> found;
  local().scan(past_key(key, time), end_of_past(key), [&](BytesView local_key, BytesView bytes) {
    BinaryReader tail(local_key.substr(local_key.size() - sizeof(Timestamp)));
    found = {never - tail.get<Timestamp>(),
             bytes.empty() ? std::nullopt : std::optional<Bytes>(bytes.substr(1))};
    return false;
  });
  return found;
}

// A delete has no bytes, and a value has one before its own.
void VersionStore::keep_past(BytesView key, std::optional<BytesView> value, Timestamp timestamp) {
  local().put(past_key(key, timestamp), value ? Bytes("\1").append(*value) : Bytes());
}

// A delete that has left the history says no more than having no version does.
void VersionStore::forget_what_precedes(const TimeIndex::Entry& version) {
  const Bytes own = past_key(version.key, version.time);
  std::vector<Bytes> unreachable;
  local().scan(own, end_of_past(version.key), [&](BytesView local_key, BytesView bytes) {
    if (local_key != own || bytes.empty()) unreachable.emplace_back(local_key);
    return true;
  });
  for (const Bytes& local_key : unreachable) local().put(local_key, std::nullopt);
  index().remove(version.time, version.key);
}

}  // namespace weir
