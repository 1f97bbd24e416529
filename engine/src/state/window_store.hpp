#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "state/key_filter.hpp"
#include "state/row_store.hpp"

namespace weir {

// Rows that expire by a time in their keys. After the record's key comes a tail, which begins with
// that time: a window's start; a session's end, then its start; or, in a join, a record's
// timestamp, then a sequence number.
//
// On disk they are grouped into segments of time, so that expiry is one range delete. Expiry writes
// no tombstones: the changelog's retention does that job.
class WindowStore final : public RowStore {
 public:
  explicit WindowStore(const StoreContext& context);

  // Rows whose time is a whole retention period before this one expire.
  void advance_to(Timestamp time) { time_ = std::max(time_, time); }
  // One key's unexpired rows with times from `from` to `to`, both included, in order of their
  // tails.
  std::vector<Record> fetch(BytesView record_key, Timestamp from, Timestamp to);

  std::vector<detail::StoredRow> scan(const detail::RowQuery& query,
                                      detail::ScanCursor& cursor) override;

  std::string layout() const override;
  void start() override;
  void prepare_scans() override;
  void flush_cache() override;
  void drain_into(WriteBatch& batch) override;
  Timestamp time() const override { return time_; }

 private:
  BytesView to_local(BytesView key, Bytes& scratch) const override;
  Bytes from_local(BytesView key) const override;
  Bytes to_changelog(BytesView key) const override;
  BytesView from_changelog(BytesView key) const override;
  bool expired(BytesView key) const override { return time_in(key) < first_unexpired(); }

  bool may_have(BytesView local_key) const override;

  void on_put(BytesView key, bool has_value) override;
  void write_locally(BytesView key, std::optional<BytesView> value, Timestamp timestamp) override;

  bool is_scanned() const {
    return windows_.kind() != detail::WindowKind::aligned || spec().read_by_processors;
  }
  void note_keys_on_disk(std::span<const Mutation> writes);
  Timestamp time_in(BytesView key) const;
  Timestamp first_unexpired() const;

  TimeWindows windows_;
  std::size_t tail_size_;
  // Kafka Streams ends a window's changelog key with a sequence number of 0.
  std::size_t changelog_padding_;
  std::int64_t segment_length_;
  // Committed, and never moved by restoring: under at-least-once the changelog can be ahead of the
  // offsets, and the records that are read again must still find their windows.
  Timestamp& time_;
  std::int64_t first_kept_segment_ = 0;
  // Those that have rows.
  std::set<std::int64_t> segments_;
  // Only if is_scanned(): the local keys of the rows that are only in the cache.
  std::set<Bytes, std::less<>> cached_keys_;
  // For the segments that were begun since start(), so that asking for what is not there seldom
  // costs a read. If is_scanned(), each has the record keys that are on the disk; otherwise the
  // local keys of all rows that have left the cache.
  std::map<std::int64_t, KeyFilter> filters_;
  Bytes filtered_key_;
};

}  // namespace weir
