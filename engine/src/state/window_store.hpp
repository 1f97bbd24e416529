#pragma once

#include <algorithm>
#include <cstdint>

#include "state/row_store.hpp"

namespace weir {

// Rows whose keys end in a window's start, and which expire by it.
//
// On disk they are grouped into segments of time, so that expiry is one range delete. Expiry writes
// no tombstones: the changelog's retention does that job.
class WindowStore final : public RowStore {
 public:
  explicit WindowStore(const StoreContext& context);

  // Windows that start a whole retention period before this one expire.
  void advance_to(Timestamp window_start) { time_ = std::max(time_, window_start); }

  std::string layout() const override;
  void drain_into(WriteBatch& batch) override;
  Timestamp time() const override { return time_; }

 private:
  BytesView to_local(BytesView key, Bytes& scratch) const override;
  Bytes from_local(BytesView key) const override;
  Bytes to_changelog(BytesView key) const override;
  BytesView from_changelog(BytesView key) const override;
  bool expired(BytesView key) const override;

  Timestamp first_unexpired_start() const;

  TimeWindows windows_;
  std::int64_t segment_length_;
  // Committed, and never moved by restoring: under at-least-once the changelog can be ahead of the
  // offsets, and the records that are read again must still find their windows.
  Timestamp& time_;
  std::int64_t first_kept_segment_ = 0;
};

}  // namespace weir
